#include "cron/poll_request.h"

#include "base/signals.h"
#include "base/text.h"
#include "cron/run_commit.h"
#include "git/commits.h"
#include "github/comment.h"
#include "github/newest_run.h"
#include "github/reporter.h"

/* Passes in which a checkout may fail before we give up on the commit. */
enum {
    FAILURES_MAX = 5
};

/* Takes the status of a call to GitHub. What will never work must not block the other chores. */
static int told(struct poll_state *agenda, int status, struct error *err)
{
    if (status == 0 || error_is_temporary(err))
        return status;
    cron_fail(agenda->cron, agenda->remote.name, err);
    return 0;
}

static int answer(struct poll_state *agenda, const struct poll_request *chore, const char *lead,
                  const char *text, struct error *err)
{
    int status =
        comment_reply(&agenda->remote.client, chore->pull, chore->comment, lead, text, err);

    return told(agenda, status, err);
}

/* Says why nothing runs, or not yet, in the status that a run of all jobs later takes over. A
 * comment that names some jobs does not speak for the commit, and gets a reply. `lead` may be NULL
 * for a chore without jobs. */
static int notice(struct poll_state *agenda, const struct poll_request *chore, const char *state,
                  const char *lead, const char *text, struct error *err)
{
    AUTO_FREE char *words = lead ? xasprintf("%s: %s", lead, text) : xstrdup(text);
    struct commit_status status = {REPORTER_COMMIT_CONTEXT, state, words};

    notify(&agenda->cron->news, "%s %s: %s", agenda->remote.name, git_short_id(chore->commit).text,
           words);
    if (chore->jobs.count)
        return answer(agenda, chore, lead, text, err);
    return told(agenda, api_set_status(&agenda->remote.client, chore->commit, &status, err), err);
}

/* Ends the chore, unless what it had to say must be said again. */
static int done_if(struct poll_request *chore, int status)
{
    if (status == 0)
        chore->kind = POLL_DONE;
    return status;
}

static int reply(struct poll_state *agenda, struct poll_request *chore, const char *why,
                 struct error *err)
{
    struct client *client = &agenda->remote.client;

    if (told(agenda, api_react(client, chore->comment, "confused", err), err) < 0)
        return -1;
    return done_if(chore, answer(agenda, chore, "Nothing was started", why, err));
}

/* Where they cannot be known, every job runs. */
static void find_paths(struct poll_state *agenda, const struct poll_request *chore,
                       const char *mirror, struct event *event)
{
    AUTO_FREE char *base = xstrdup(chore->before);

    if (chore->base) {
        AUTO_FREE char *tip = remote_head(&agenda->remote, chore->base, NULL);

        replace(&base, tip ? git_merge_base(mirror, tip, chore->commit, NULL) : NULL);
    }
    event->paths_known =
        base && git_changed_paths(mirror, base, chore->commit, &event->paths, NULL) == 0;
}

static enum run_commit_outcome launch(struct poll_state *agenda, struct poll_request *chore,
                                      struct run *run, struct error *err)
{
    bool is_push = chore->pull == UNKNOWN;
    AUTO_FREE char *mirror = remote_mirror(&agenda->remote, chore->commit, chore->ref, err);
    AUTO_FREE char *usual = mirror && is_push ? remote_default_branch(&agenda->remote, NULL) : NULL;
    const char *of_pull = chore->comment == UNKNOWN ? "pull_request" : "issue_comment";
    AUTO(request) struct request request = {0};

    if (!mirror || run_commit_begin(run, agenda->cron, err) < 0)
        return START_FAILED;
    run_commit_describe(&request, &agenda->remote, "poll", is_push ? "push" : of_pull,
                        chore->commit);
    strv_extend(&request.jobs, &chore->jobs);
    request.mode = xstrdup(chore->mode);
    request.report = true;
    request.origin.branch = xstrdup(chore->branch);
    request.origin.default_branch = usual && text_same(usual, chore->branch);
    request.origin.pull_request = chore->pull;
    request.event.branch = xstrdup(is_push ? chore->branch : chore->base);
    find_paths(agenda, chore, mirror, &request.event);
    chore->run = xstrdup(run->id);
    if (poll_state_save(agenda, err) < 0 || (!chore->jobs.count && reporter_sum_up(run, err) < 0))
        return START_FAILED;
    return run_commit(run, agenda->cron, &agenda->remote, &request, chore->comment == UNKNOWN, err);
}

static int greet(struct poll_state *agenda, struct poll_request *chore, struct run *run,
                 struct error *err)
{
    AUTO(result) struct result result = {0};

    chore->kind = POLL_DONE;
    if (poll_state_save(agenda, err) < 0)
        return -1;
    notify(&agenda->cron->news, "%s %s: started run %s", agenda->remote.name,
           git_short_id(chore->commit).text, run->id);
    if (cron_advance(agenda->cron, run, PACE_STEP, &result, err) < 0)
        cron_fail(agenda->cron, run->id, err);
    if (chore->comment == UNKNOWN)
        return 0;
    return told(agenda, api_react(&agenda->remote.client, chore->comment, "rocket", err), err);
}

static int start(struct poll_state *agenda, struct poll_request *chore, struct error *err)
{
    AUTO(run) struct run run = {0};
    bool was_held = chore->held.jobs.count;
    struct error why;

    if (run_commit_is_held(agenda->cron, &chore->held))
        return 0;
    if (cron_needs_slurm(err) < 0)
        return -1;
    shape_clear(&plan_shape, &chore->held);
    enum run_commit_outcome outcome = launch(agenda, chore, &run, &why);
    if (outcome == START_DONE)
        return greet(agenda, chore, &run, err);
    replace(&chore->run, NULL);
    if (signals_count())
        return 0;
    if (outcome == START_HELD) {
        if (!was_held && notice(agenda, chore, "pending", "Held back", why.text, err) < 0)
            return -1;
        shape_copy(&plan_shape, &chore->held, &run.spec.plan);
        return 0;
    }
    if (outcome == START_FAILED) {
        bool last = ++chore->failures >= FAILURES_MAX;
        int status = 0;

        cron_fail(agenda->cron, agenda->remote.name, &why);
        if (last || chore->failures == 1)
            status = notice(agenda, chore, "error", "Could not start", why.text, err);
        return last ? done_if(chore, status) : status;
    }
    /* A mistake in a comment is not the commit's. */
    if (chore->comment != UNKNOWN)
        return reply(agenda, chore, why.text, err);
    return done_if(chore, notice(agenda, chore, "failure", NULL, why.text, err));
}

static int advance(struct poll_state *agenda, struct poll_request *chore, struct error *err)
{
    const char *head = strmap_get(&agenda->state.heads, chore->ref);

    if (chore->kind == POLL_DONE)
        return 0;
    if (chore->kind == POLL_REPLY)
        return reply(agenda, chore, chore->reply, err);
    if (!text_same(head, chore->commit)) {
        const char *why = head ? "a newer commit came first" : "the pull request was closed";

        if (!chore->held.jobs.count)
            return done_if(chore, 0);
        return done_if(chore, notice(agenda, chore, "error", "Not run", why, err));
    }
    if (chore->kind == POLL_RUN)
        return start(agenda, chore, err);
    /* Anyone can open a pull request of a commit that has its verdict already. */
    if (newest_run_is_taken(&agenda->cron->context.store, agenda->remote.name, chore->commit,
                            REPORTER_COMMIT_CONTEXT))
        return done_if(chore, 0);
    AUTO_FREE char *hint = comment_approval_hint(chore->commit);
    return done_if(chore, notice(agenda, chore, "pending", NULL, hint, err));
}

int poll_request_advance(struct poll_state *agenda, struct poll_request *chore, struct error *err)
{
    int status = advance(agenda, chore, err);

    return poll_state_save(agenda, status < 0 ? NULL : err) < 0 ? -1 : status;
}
