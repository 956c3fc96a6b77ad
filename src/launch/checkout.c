#include "launch/checkout.h"

#include "cli/say.h"
#include "git/checkout.h"
#include "git/commits.h"
#include "git/tree.h"
#include "github/client.h"

static int take(const struct git_access *access, const char *repository, const char *commit,
                const char *folder, enum checkout_part part, struct error *err)
{
    if (part == CHECKOUT_FILES)
        return git_checkout(access, repository, commit, folder, err);
    return git_checkout_history(access, repository, NULL, commit, folder, err);
}

int launch_check_out(const struct context *context, const struct origin *origin,
                     const char *repository, const char *commit, const char *folder,
                     enum checkout_part part, struct error *err)
{
    AUTO_FREE char *mirrors = store_path(&context->store, STORE_MIRRORS);
    AUTO(client) struct client client = {0};
    AUTO(git_tree) struct git_tree tree = {0};
    struct git_access access = {.mirrors = mirrors, .notifier = say_notifier};

    if (repository_is_valid(origin->repository) &&
        client_open(&client, &context->site, origin->repository, NULL) == 0 &&
        client_token(&client, &access.token, NULL) == 0)
        access.server = client.server_url;
    access.ca_file = client.http.ca_file;
    if (git_has_commit(repository, commit))
        return take(&access, repository, commit, folder, part, err);
    git_describe(&tree, repository);
    if (!tree.remote)
        return fail(err, "the repository here lacks commit %s, and has no remote to ask", commit);
    AUTO_FREE char *hint = origin->pull_request == UNKNOWN
                               ? NULL
                               : xasprintf("refs/pull/%ld/head", origin->pull_request);
    if (git_fetch_commit(&access, tree.remote, commit, hint, err) < 0)
        return -1;
    AUTO_FREE char *mirror = git_mirror(&access, tree.remote, err);
    return mirror ? take(&access, mirror, commit, folder, part, err) : -1;
}
