#include "cron/remote.h"

#include "base/dir.h"
#include "base/text.h"
#include "git/url.h"

int remote_open(struct remote *remote, const struct cron *cron, const char *repository,
                const char *url, struct error *err)
{
    if (!repository && !url)
        return fail(err, "neither a repository nor an address is known");
    if (url && git_url_has_password(url))
        return fail(err, "a password in the address would show on git's command line; give it to "
                         "a git credential helper, or name a token-file in the site file");
    /* The first release took these, so only --url refuses them. */
    if (url && git_url_has_token(url))
        notify(&cron->progress, "the token in a repository's 'url' " CREDENTIAL_ADVICE);
    if (repository && client_open(&remote->client, &cron->context.site, repository, err) < 0)
        return -1;
    if (!url)
        remote->url = xasprintf("%s/%s.git", remote->client.server_url, remote->client.repository);
    else if (git_url_is_local(url) && !text_starts(url, "file://"))
        remote->url = path_absolute(url);
    else
        remote->url = xstrdup(url);
    remote->name = repository ? xstrdup(repository) : git_url_public(remote->url);
    remote->mirrors = store_path(&cron->context.store, STORE_MIRRORS);
    remote->notifier = cron->warnings;
    remote->reports = remote->client.credentials.kind != CREDENTIALS_NONE;
    return 0;
}

void remote_clear(struct remote *remote)
{
    free(remote->name);
    free(remote->url);
    free(remote->mirrors);
    client_clear(&remote->client);
    *remote = (struct remote){0};
}

int remote_access(struct remote *remote, struct git_access *access, struct error *err)
{
    *access = (struct git_access){.mirrors = remote->mirrors,
                                  .server = remote->client.server_url,
                                  .ca_file = remote->client.http.ca_file,
                                  .notifier = remote->notifier};
    return client_token(&remote->client, &access->token, err);
}

char *remote_mirror(struct remote *remote, const char *commit, const char *hint, struct error *err)
{
    struct git_access access;

    if (remote_access(remote, &access, err) < 0 ||
        git_fetch_commit(&access, remote->url, commit, hint, err) < 0)
        return NULL;
    return git_mirror(&access, remote->url, err);
}

char *remote_head(struct remote *remote, const char *branch, struct error *err)
{
    AUTO_FREE char *ref = xasprintf("refs/heads/%s", branch);
    struct git_access access;

    if (remote_access(remote, &access, err) < 0)
        return NULL;
    return git_fetch(&access, remote->url, ref, err);
}

char *remote_default_branch(struct remote *remote, struct error *err)
{
    struct git_access access;

    if (remote_access(remote, &access, err) < 0)
        return NULL;
    return git_default_branch(&access, remote->url, err);
}
