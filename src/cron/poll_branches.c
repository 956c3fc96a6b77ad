#include "cron/poll_branches.h"

#include <string.h>

#include "base/text.h"
#include "github/api.h"
#include "plan/branch_list.h"

#define HEADS "refs/heads/"
/* An entry is the branch gh-readonly-queue/BASE/pr-NUMBER-COMMIT, for as long as it is queued. */
#define QUEUE "gh-readonly-queue"

/* NULL for any other branch. */
static char *queue_base(const char *branch)
{
    if (!text_starts(branch, QUEUE "/"))
        return NULL;
    const char *base = branch + strlen(QUEUE "/");
    const char *end = strrchr(base, '/');
    return end ? xstrndup(base, (size_t)(end - base)) : NULL;
}

bool poll_branches_queue_has(const struct poll_state *poll, const char *commit)
{
    VEC_EACH (head, &poll->state.heads)
        if (text_starts(head->key, HEADS QUEUE "/") && text_same(head->value, commit))
            return true;
    return false;
}

/* A push's run also stands for the pushes that never got theirs. */
static const char *last_tested(const struct poll_state *poll, const char *ref)
{
    const char *skipped = strmap_get(&poll->state.skipped, ref);

    VEC_EACH (item, &poll->state.requests)
        if (item->kind == POLL_RUN && text_same(item->ref, ref))
            return item->before;
    return skipped ? text_or(skipped, NULL) : strmap_get(&poll->state.heads, ref);
}

static void note_push(struct poll_state *poll, const char *branch, const char *commit)
{
    AUTO_FREE char *ref = xasprintf(HEADS "%s", branch);

    if (text_same(strmap_get(&poll->state.heads, ref), commit))
        return;
    char *before = xstrdup(last_tested(poll, ref));
    struct poll_request *item = poll_state_add(poll, POLL_RUN, ref, commit);
    item->base = queue_base(branch);
    item->branch = xstrdup(text_or(item->base, branch));
    item->before = before;
    strmap_set(&poll->state.skipped, ref, NULL);
    strmap_set(&poll->state.heads, ref, commit);
}

static int scan_names(struct poll_state *poll, struct error *err)
{
    AUTO(strv) struct strv names = {0};

    branch_list_names(&poll->repository->branches, &names);
    VEC_EACH (name, &names) {
        AUTO_FREE char *commit = api_branch_head(&poll->remote.client, *name, poll->cache, err);

        if (commit)
            note_push(poll, *name, commit);
        else if (err->kind == ERROR_MISSING)
            cron_fail(poll->cron, poll->remote.name, err);
        else
            return -1;
    }
    return 0;
}

static bool is_listed_for(const struct repository *repository, const char *branch)
{
    if (text_starts(branch, QUEUE "/") && repository->pull_requests)
        return true;
    return branch_list_match(&repository->branches, branch) == BRANCH_MATCHED;
}

/* A pattern that is new may match years of branches, whose heads are only noted. */
static void note_listed(struct poll_state *poll, const char *branch, const char *commit)
{
    AUTO_FREE char *ref = xasprintf(HEADS "%s", branch);

    if (text_starts(branch, QUEUE "/") || strmap_get(&poll->state.heads, ref) ||
        branch_list_match(&poll->state.branches, branch) != BRANCH_UNFOLLOWED)
        note_push(poll, branch, commit);
    else
        strmap_set(&poll->state.heads, ref, commit);
}

/* A list can be stale, and a cancelled run throws its entry out of the queue. */
static bool is_still_queued(struct poll_state *poll, const char *branch)
{
    struct error why;
    AUTO_FREE char *commit = api_branch_head(&poll->remote.client, branch, NULL, &why);

    return commit || why.kind != ERROR_MISSING;
}

static bool is_gone(struct poll_state *poll, const struct strmap *listed, const char *branch)
{
    if (strmap_get(listed, branch) && is_listed_for(poll->repository, branch))
        return false;
    if (branch_list_match(&poll->repository->branches, branch) == BRANCH_NAMED)
        return false;
    if (text_starts(branch, QUEUE "/"))
        return !is_still_queued(poll, branch);
    return branch_list_match(&poll->state.branches, branch) == BRANCH_MATCHED;
}

static void forget_gone(struct poll_state *poll, const struct strmap *listed)
{
    AUTO(strv) struct strv gone = {0};

    VEC_EACH (head, &poll->state.heads)
        if (text_starts(head->key, HEADS) && is_gone(poll, listed, head->key + strlen(HEADS)))
            strv_push(&gone, head->key);
    VEC_EACH (ref, &gone) {
        strmap_set(&poll->state.heads, *ref, NULL);
        strmap_set(&poll->state.skipped, *ref, NULL);
    }
}

static int scan_lists(struct poll_state *poll, struct error *err)
{
    struct client *client = &poll->remote.client;
    AUTO(strv) struct strv prefixes = {0};
    AUTO(strmap) struct strmap listed = {0};

    branch_list_prefixes(&poll->repository->branches, &prefixes);
    VEC_EACH (prefix, &prefixes)
        if (api_branches(client, *prefix, poll->cache, &listed, err) < 0)
            return -1;
    /* An empty repository has no list, and no queue. */
    if (poll->repository->pull_requests &&
        api_branches(client, QUEUE, poll->cache, &listed, err) < 0 && err->kind != ERROR_MISSING)
        return -1;
    forget_gone(poll, &listed);
    VEC_EACH (head, &listed)
        if (is_listed_for(poll->repository, head->key))
            note_listed(poll, head->key, head->value);
    strv_clear(&poll->state.branches);
    strv_extend(&poll->state.branches, &poll->repository->branches);
    return 0;
}

int poll_branches_scan(struct poll_state *poll, struct error *err)
{
    if (scan_names(poll, err) < 0)
        return -1;
    if (scan_lists(poll, err) == 0)
        return 0;
    if (error_is_temporary(err))
        return -1;
    cron_fail(poll->cron, poll->remote.name, err);
    return 0;
}
