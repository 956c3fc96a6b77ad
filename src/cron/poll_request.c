#include "cron/poll_request.h"

#include <math.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/signals.h"
#include "base/text.h"
#include "cron/blame.h"
#include "cron/poll_cancel.h"
#include "cron/poll_event.h"
#include "cron/run_commit.h"
#include "git/commits.h"
#include "github/comment.h"
#include "github/notice.h"
#include "github/overall.h"
#include "launch/cancel_pull.h"
#include "store/site_id.h"

enum {
    FAILURES_MAX = 5, /* passes in which a checkout may fail before we give up on the commit */
    BLOCKED_SECONDS = 60 * 60
};

/* Takes the status of a call to GitHub. What will never work must not block the other requests. */
static int skip_if_refused(struct poll_state *poll, int status, struct error *err)
{
    if (status == 0 || error_is_temporary(err))
        return status;
    cron_fail(poll->cron, poll->remote.name, err);
    return 0;
}

static int answer(struct poll_state *poll, const struct poll_request *item, const char *lead,
                  const char *text, struct error *err)
{
    int status = comment_reply(&poll->remote.client, item->pull, item->comment, lead, text, err);

    return skip_if_refused(poll, status, err);
}

static int set_status(struct poll_state *poll, const struct poll_request *item,
                      struct notice status, struct error *err)
{
    const struct context *context = &poll->cron->context;
    AUTO_FREE char *site_id = store_site_id(&context->store, context->site.name);
    AUTO_FREE char *name = overall_name(context->site.name, NULL);

    status.commit = item->commit;
    status.site_id = site_id;
    status.name = name;
    notify(&poll->cron->progress, "%s %s: %s", poll->remote.name, git_short_id(item->commit).text,
           status.text);
    return skip_if_refused(poll, notice_send(&poll->remote.client, &status, err), err);
}

/* Says why nothing runs, or not yet, in the overall status, which a run later takes over. A comment
 * that names some jobs or asks for a rerun does not speak for the commit, and gets a reply. `lead`
 * may be NULL for a request without jobs. */
static int notice(struct poll_state *poll, const struct poll_request *item, enum commit_state state,
                  const char *lead, const char *text, struct error *err)
{
    AUTO_FREE char *words = lead ? xasprintf("%s: %s", lead, text) : xstrdup(text);

    if (!item->jobs.count && !item->rerun)
        return set_status(poll, item, (struct notice){.state = state, .text = words}, err);
    notify(&poll->cron->progress, "%s %s: %s", poll->remote.name, git_short_id(item->commit).text,
           words);
    return answer(poll, item, lead, text, err);
}

/* Anyone can open a pull request of a commit that has its verdict already. */
static int notice_unless_reported(struct poll_state *poll, const struct poll_request *item,
                                  const char *text, struct error *err)
{
    return set_status(
        poll, item, (struct notice){.state = COMMIT_PENDING, .text = text, .unless_reported = true},
        err);
}

/* Ends the request, unless what it had to say must be said again. */
static int done_if(struct poll_request *item, int status)
{
    if (status == 0)
        item->kind = POLL_DONE;
    return status;
}

static int reply(struct poll_state *poll, struct poll_request *item, const char *why,
                 struct error *err)
{
    struct client *client = &poll->remote.client;

    if (skip_if_refused(poll, api_react(client, item->comment, "confused", err), err) < 0)
        return -1;
    return done_if(item, answer(poll, item, "Nothing was started", why, err));
}

static enum run_commit_outcome launch(struct poll_state *poll, struct poll_request *item,
                                      const char *mirror, struct run *run, struct error *err)
{
    const char *event = poll_event_name(item);
    AUTO_FREE char *usual =
        text_same(event, "push") ? remote_default_branch(&poll->remote, NULL) : NULL;
    AUTO(request) struct request request = {0};

    if (run_commit_begin(run, poll->cron, err) < 0)
        return COMMIT_TRY_LATER;
    run_commit_describe(&request, &poll->remote, "poll", event, item->commit);
    request.rerun = item->rerun;
    strv_extend(item->rerun ? &request.rerun_jobs : &request.jobs, &item->jobs);
    request.mode = xstrdup(item->mode);
    request.report = true;
    request.origin.branch = xstrdup(item->branch);
    request.origin.default_branch = usual && text_same(usual, item->branch);
    request.origin.pull_request = item->pull;
    request.origin.fork = item->pull != UNKNOWN && !item->own_pull;
    poll_event_describe(&request, poll, item, mirror);
    item->run = xstrdup(run->id);
    if (poll_state_save(poll, err) < 0)
        return COMMIT_TRY_LATER;
    return run_commit(run, poll->cron, &poll->remote, &request, item->comment == UNKNOWN, err);
}

static int confirm_start(struct poll_state *poll, struct poll_request *item, struct run *run,
                         struct error *err)
{
    AUTO(result) struct result result = {0};

    item->kind = POLL_DONE;
    if (poll_state_save(poll, err) < 0)
        return -1;
    notify(&poll->cron->progress, "%s %s: started run %s", poll->remote.name,
           git_short_id(item->commit).text, run->id);
    if (cron_advance(poll->cron, run, WAIT_NOT, &result, err) < 0)
        cron_fail(poll->cron, run->id, err);
    if (item->comment == UNKNOWN)
        return 0;
    return skip_if_refused(poll, api_react(&poll->remote.client, item->comment, "rocket", err),
                           err);
}

static long site_time(const struct site *site)
{
    struct stat status;

    if (!site->path || stat(site->path, &status) < 0)
        return UNKNOWN;
    return status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1000000;
}

/* The cure may be in the site file or on the cluster, and each try costs a checkout and a mail. */
static bool is_still_blocked(const struct poll_state *poll, const struct poll_request *item)
{
    return clock_wall() - item->blocked_at < BLOCKED_SECONDS &&
           site_time(&poll->cron->context.site) == item->site_time;
}

static int wait_for_owner(struct poll_state *poll, struct poll_request *item, struct error *why,
                          struct error *err)
{
    if (isnan(item->blocked_at) &&
        notice(poll, item, COMMIT_PENDING, "Held back by a mistake in the cluster's set-up",
               why->text, err) < 0)
        return -1;
    item->blocked_at = clock_wall();
    item->site_time = site_time(&poll->cron->context.site);
    blame_owner(why);
    cron_fail(poll->cron, poll->remote.name, why);
    return 0;
}

/* Whether notice() has put something on the commit that only a run or another notice replaces. */
static bool was_noticed(const struct poll_request *item)
{
    return item->failures > 0 || item->postponed.jobs.count || !isnan(item->blocked_at);
}

/* Nothing was tested, so nothing turns green. */
static int skip(struct poll_state *poll, struct poll_request *item, const char *marker,
                struct error *err)
{
    bool is_push = item->pull == UNKNOWN;
    AUTO_FREE char *text = xasprintf("Not tested, since the commit's message says %s%s", marker,
                                     is_push ? "" : "; to test it, comment: /slurm-ci run");

    if (is_push)
        strmap_set(&poll->state.skipped, item->ref, text_or(item->before, ""));
    if (was_noticed(item) || item->was.number != UNKNOWN)
        return done_if(
            item, notice(poll, item, is_push ? COMMIT_ERROR : COMMIT_PENDING, NULL, text, err));
    if (!is_push)
        return done_if(item, notice_unless_reported(poll, item, text, err));
    notify(&poll->cron->progress, "%s %s: %s", poll->remote.name, git_short_id(item->commit).text,
           text);
    return done_if(item, 0);
}

static int try_later(struct poll_state *poll, struct poll_request *item, const struct error *why,
                     struct error *err)
{
    int status = 0;

    if (signals_count())
        return 0;
    bool last = ++item->failures >= FAILURES_MAX;
    cron_fail(poll->cron, poll->remote.name, why);
    if (last || item->failures == 1)
        status = notice(poll, item, COMMIT_ERROR, "Could not start", why->text, err);
    return last ? done_if(item, status) : status;
}

static int start_run(struct poll_state *poll, struct poll_request *item, const char *mirror,
                     struct error *err)
{
    AUTO(run) struct run run = {0};
    bool was_postponed = item->postponed.jobs.count;
    struct error why;

    if (item->was.number != UNKNOWN)
        poll_cancel_narrower(poll, item);
    shape_clear(&plan_shape, &item->postponed);
    enum run_commit_outcome outcome = launch(poll, item, mirror, &run, &why);
    if (outcome == COMMIT_STARTED)
        return confirm_start(poll, item, &run, err);
    replace(&item->run, NULL);
    if (signals_count())
        return 0;
    if (outcome == COMMIT_BAD_SETUP)
        return wait_for_owner(poll, item, &why, err);
    if (outcome == COMMIT_OVER_BUDGET) {
        if (!was_postponed && notice(poll, item, COMMIT_PENDING, "Held back", why.text, err) < 0)
            return -1;
        shape_copy(&plan_shape, &item->postponed, &run.spec.plan);
        return 0;
    }
    if (outcome == COMMIT_TRY_LATER)
        return try_later(poll, item, &why, err);
    /* A mistake in a comment is not the commit's. */
    if (item->comment != UNKNOWN)
        return reply(poll, item, why.text, err);
    return done_if(item, notice(poll, item, COMMIT_FAILURE, NULL, why.text, err));
}

static int start(struct poll_state *poll, struct poll_request *item, struct error *err)
{
    struct error why;

    if (is_still_blocked(poll, item) || run_commit_is_over_budget(poll->cron, &item->postponed))
        return 0;
    if (cron_needs_slurm(err) < 0)
        return -1;
    AUTO_FREE char *mirror = remote_mirror(&poll->remote, item->commit, item->ref, &why);
    if (!mirror)
        return try_later(poll, item, &why, err);
    if (item->was.number != UNKNOWN && !was_noticed(item) &&
        !poll_event_selects_more(poll, item, mirror))
        return done_if(item, 0);
    const char *marker = poll_event_skip_marker(item, mirror);
    return marker ? skip(poll, item, marker, err) : start_run(poll, item, mirror, err);
}

static const char *why_gone(const struct poll_request *item)
{
    if (item->pull != UNKNOWN)
        return "the pull request was closed";
    return item->base ? "the commit has left the merge queue" : "the branch is no longer followed";
}

/* Requests that came before it and still wait, as for the day's budget, must not start later. */
static int cancel(struct poll_state *poll, struct poll_request *item, struct error *err)
{
    long count = launch_cancel_pull(&poll->cron->context, poll->remote.name, item->pull);

    for (struct poll_request *before = poll->state.requests.items; before < item; before++) {
        if (before->kind != POLL_RUN || before->pull != item->pull)
            continue;
        if (done_if(before, notice(poll, before, COMMIT_ERROR, "Not run",
                                   "a comment has cancelled it", err)) < 0)
            return -1;
        count++;
    }
    notify(&poll->cron->progress, "%s: cancelled %ld run%s of pull request %ld", poll->remote.name,
           count, count == 1 ? "" : "s", item->pull);
    if (!count)
        return done_if(item, answer(poll, item, "Nothing was cancelled",
                                    "the pull request has no unfinished run", err));
    return done_if(item, skip_if_refused(
                             poll, api_react(&poll->remote.client, item->comment, "+1", err), err));
}

static int advance(struct poll_state *poll, struct poll_request *item, struct error *err)
{
    const char *head = strmap_get(&poll->state.heads, item->ref);

    if (item->kind == POLL_DONE)
        return 0;
    if (item->kind == POLL_REPLY)
        return reply(poll, item, item->reply, err);
    if (item->kind == POLL_CANCEL)
        return cancel(poll, item, err);
    if (!text_same(head, item->commit)) {
        const char *why = head ? "a newer commit came first" : why_gone(item);

        if (!item->postponed.jobs.count && isnan(item->blocked_at))
            return done_if(item, 0);
        return done_if(item, notice(poll, item, COMMIT_ERROR, "Not run", why, err));
    }
    if (item->kind == POLL_RUN)
        return start(poll, item, err);
    AUTO_FREE char *hint = comment_approval_hint(item->commit);
    return done_if(item, notice_unless_reported(poll, item, hint, err));
}

int poll_request_advance(struct poll_state *poll, struct poll_request *item, struct error *err)
{
    int status = advance(poll, item, err);

    return poll_state_save(poll, status < 0 ? NULL : err) < 0 ? -1 : status;
}
