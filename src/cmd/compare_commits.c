#include "cmd/compare_commits.h"

#include "cli/say.h"
#include "git/checkout.h"
#include "git/commits.h"
#include "git/tree.h"
#include "github/client.h"

static char *resolve(const char *revision, struct error *err)
{
    char *commit = git_resolve(".", revision, err);

    return commit || !git_is_commit_id(revision) ? commit : xstrdup(revision);
}

int commit_pair_choose(struct commit_pair *pair, const struct strv *operands,
                       const struct trigger *trigger, struct error *err)
{
    if (operands->count >= 2 && (pair->base = resolve(operands->items[0], err))) {
        pair->operands = 2;
        pair->head = resolve(operands->items[1], err);
        return pair->head ? 0 : -1;
    }
    if (trigger->base) {
        pair->base = xstrdup(trigger->base);
        pair->head = xstrdup(trigger->origin.commit);
        return 0;
    }
    if (operands->count >= 2)
        return -1;
    return fail(err,
                "outside a pull request, name two commits, as in 'slurm-ci compare main HEAD'");
}

int commit_check_out(const struct context *context, const struct origin *origin, const char *commit,
                     const char *folder, struct error *err)
{
    AUTO_FREE char *mirrors = store_path(&context->store, STORE_MIRRORS);
    AUTO(client) struct client client = {0};
    AUTO(git_tree) struct git_tree tree = {0};
    struct git_access access = {.mirrors = mirrors, .notifier = say_notifier};

    if (repository_is_valid(origin->repository) &&
        client_open(&client, &context->site, origin->repository, NULL) == 0 &&
        client_token(&client, &access.token, NULL) == 0)
        access.server = client.server_url;
    if (git_has_commit(".", commit))
        return git_checkout(&access, ".", commit, folder, err);
    git_describe(&tree, ".");
    if (!tree.remote)
        return fail(err, "the repository here lacks commit %s, and has no remote to ask", commit);
    AUTO_FREE char *hint = origin->pull_request == UNKNOWN
                               ? NULL
                               : xasprintf("refs/pull/%ld/head", origin->pull_request);
    if (git_fetch_commit(&access, tree.remote, commit, hint, err) < 0)
        return -1;
    AUTO_FREE char *mirror = git_mirror(&access, tree.remote, err);
    return mirror ? git_checkout(&access, mirror, commit, folder, err) : -1;
}

void commit_pair_clear(struct commit_pair *pair)
{
    free(pair->base);
    free(pair->head);
}
