#include "cron/poll_cancel.h"

#include "base/text.h"
#include "cron/poll_branches.h"
#include "git/commits.h"

/* Why the run is to be cancelled, or NULL. */
typedef char *reason_finder(const struct poll_state *poll, const struct origin *origin,
                            const struct poll_request *item);

static void cancel_runs(struct poll_state *poll, reason_finder *find_reason,
                        const struct poll_request *item)
{
    struct cron *cron = poll->cron;
    AUTO(strv) struct strv ids = {0};
    struct error err;

    store_active_runs(&cron->context.store, &ids, NULL);
    VEC_EACH (id, &ids) {
        AUTO(run) struct run run = {0};
        AUTO(result) struct result result = {0};
        const struct origin *origin = &run.spec.origin;

        if (run_open(&run, &cron->context.store, *id, NULL) < 0 ||
            !text_same(origin->trigger, "poll") ||
            !text_same(origin->repository, poll->remote.name))
            continue;
        AUTO_FREE char *reason = find_reason(poll, origin, item);
        AUTO_FREE char *asked = run_cancel_reason(&run);
        if (!reason || asked || run_result(&run, &result, NULL) != 0)
            continue;
        if (cron_cancel(cron, &run, reason, &err) < 0)
            cron_fail(cron, *id, &err);
        else
            notify(&cron->progress, "cancelled run %s: %s", *id, reason);
    }
}

static char *why_outdated(const struct poll_state *poll, const struct origin *origin,
                          const struct poll_request *item)
{
    (void)item;
    if (text_same(origin->event, "merge_group") && !poll_branches_queue_has(poll, origin->commit))
        return xstrdup("the commit has left the merge queue");
    if (origin->pull_request == UNKNOWN)
        return NULL;
    AUTO_FREE char *ref = poll_state_pull_ref(origin->pull_request);
    const char *head = strmap_get(&poll->state.heads, ref);
    if (text_same(head, origin->commit))
        return NULL;
    return head ? xasprintf("the pull request has moved on to %s", git_short_id(head).text)
                : xstrdup("the pull request was closed");
}

void poll_cancel_outdated(struct poll_state *poll)
{
    cancel_runs(poll, why_outdated, NULL);
}

static char *why_narrower(const struct poll_state *poll, const struct origin *origin,
                          const struct poll_request *item)
{
    (void)poll;
    if (!text_same(origin->event, "pull_request") || origin->pull_request != item->pull)
        return NULL;
    return xstrdup("the pull request now selects more jobs, and gets a new run");
}

void poll_cancel_narrower(struct poll_state *poll, const struct poll_request *item)
{
    cancel_runs(poll, why_narrower, item);
}
