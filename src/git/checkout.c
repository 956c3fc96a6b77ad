#include "git/checkout.h"

#include <string.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "git/commits.h"
#include "git/invoke.h"
#include "git/local_fetch.h"
#include "git/url.h"

struct source {
    const char *repository; /* a mirror, or the top of a working tree */
    const char *url;        /* what relative addresses of submodules start from */
    const char *commit;
    bool is_mirror;
    bool for_history; /* the files are there already */
};

static int check_out(const struct git_access *access, const struct source *source,
                     const char *folder, struct error *err);

static int copy_commit(const struct git_access *access, const struct source *source,
                       const char *folder, struct error *err)
{
    AUTO(process) struct process checkout = {0};

    if (local_init(folder, source->url, err) < 0 ||
        local_fetch_commit(folder, source->repository, source->commit, err) < 0)
        return -1;
    git_begin(&checkout, folder);
    git_go_online(&checkout, access); /* for Git LFS, where the user has set it up */
    strv_push_all(&checkout.argv, "checkout", "--quiet", "--detach", source->commit, "--", NULL);
    return git_finish(&checkout, err);
}

/* A mirror has no names of its own, so it is told the remote's as they are now. */
static int add_history(const struct git_access *access, const struct source *source,
                       const char *folder, struct error *err)
{
    AUTO(git_names) struct git_names names = {0};

    if (source->is_mirror && git_fetch_names(&names, access, source->url, err) < 0)
        return -1;
    return local_fetch_history(
        folder, source->repository, source->commit,
        (struct local_refs){text_or(names.tags, "refs/tags/*"), names.branches}, err);
}

/* NULL where the commit has no submodule at exactly that path. */
static char *submodule_commit(const char *folder, const char *path)
{
    AUTO_FREE char *entry = git_ask(folder, NULL, "ls-tree", "-z", "HEAD", "--", path, NULL);
    const char *tab = entry ? strchr(entry, '\t') : NULL;

    if (!tab || !text_starts(entry, "160000 commit ") || !text_same(tab + 1, path))
        return NULL;
    const char *id = entry + strlen("160000 commit ");
    return xstrndup(id, (size_t)(tab - id));
}

static char *submodule_setting(const char *folder, const char *section, const char *name)
{
    AUTO_FREE char *key = xasprintf("%s.%s", section, name);

    return git_ask(folder, NULL, "config", key, NULL);
}

/* `section` is submodule.NAME. */
static int add_submodule(const struct git_access *access, const struct source *parent,
                         const char *folder, const char *section, const char *path,
                         struct error *err)
{
    AUTO_FREE char *commit = submodule_commit(folder, path);

    if (!commit)
        return 0;
    if (git_do(folder, err, "submodule", "--quiet", "init", "--", path, NULL) < 0)
        return -1;
    AUTO_FREE char *update = submodule_setting(folder, section, "update");
    AUTO_FREE char *url = submodule_setting(folder, section, "url");
    if (text_same(update, "none"))
        return 0;
    if (!url)
        return fail(err, "it has no address in .gitmodules");

    AUTO_FREE char *repository = path_join(parent->repository, path);
    AUTO_FREE char *marker = path_join(repository, ".git");
    bool is_mirror = !file_exists(marker) || !git_has_commit(repository, commit);
    if (is_mirror) {
        if (git_url_is_local(url) && !git_url_is_local(parent->url))
            return fail(err, "a remote repository may not name the local folder '%s'", url);
        replace(&repository, git_mirror(access, url, err));
        if (!repository || git_fetch_commit(access, url, commit, NULL, err) < 0)
            return -1;
    }
    AUTO_FREE char *target = path_join(folder, path);
    return check_out(access,
                     &(struct source){repository, url, commit, is_mirror, parent->for_history},
                     target, err);
}

static int check_out(const struct git_access *access, const struct source *source,
                     const char *folder, struct error *err)
{
    AUTO(process) struct process git = {0};
    AUTO(strv) struct strv items = {0};
    AUTO_FREE char *list = path_join(folder, ".gitmodules");

    if ((source->for_history ? add_history : copy_commit)(access, source, folder, err) < 0)
        return -1;
    if (!file_exists(list))
        return 0;
    git_begin(&git, folder);
    strv_push_all(&git.argv, "config", "-z", "--blob", "HEAD:.gitmodules", "--get-regexp",
                  "^submodule\\..*\\.path$", NULL);
    if (git_finish(&git, err) < 0 && (git.status != 1 || git.errors.length))
        return fail_context(err, "cannot read .gitmodules");
    git_items(&git, &items);
    VEC_EACH (item, &items) {
        const char *newline = strchr(*item, '\n');

        if (!newline)
            continue;
        AUTO_FREE char *section = xstrndup(*item, (size_t)(newline - *item) - strlen(".path"));
        if (add_submodule(access, source, folder, section, newline + 1, err) < 0)
            return fail_context(err, "submodule '%s'", newline + 1);
    }
    return 0;
}

static int check_out_top(const struct git_access *access, struct source source, const char *folder,
                         struct error *err)
{
    AUTO_FREE char *top = git_ask(source.repository, NULL, "rev-parse", "--show-toplevel", NULL);
    AUTO_FREE char *url = git_ask(source.repository, NULL, "config", "remote.origin.url", NULL);
    AUTO_FREE char *absolute = path_absolute(text_or(top, source.repository));

    source.repository = absolute;
    source.url = text_or(source.url, text_or(url, absolute));
    source.is_mirror = !text_or(top, NULL);
    if (!git_is_commit_id(source.commit))
        return fail(err, "'%s' is no commit id", source.commit);
    if (check_out(access, &source, folder, err) < 0)
        return fail_context(err, "cannot check out %s", git_short_id(source.commit).text);
    return 0;
}

int git_checkout(const struct git_access *access, const char *repository, const char *commit,
                 const char *folder, struct error *err)
{
    return check_out_top(access, (struct source){repository, NULL, commit}, folder, err);
}

int git_checkout_history(const struct git_access *access, const char *repository, const char *url,
                         const char *commit, const char *folder, struct error *err)
{
    return check_out_top(access, (struct source){repository, url, commit, .for_history = true},
                         folder, err);
}
