#include "cron/nightly_bisect.h"

#include "base/signals.h"
#include "base/text.h"
#include "cron/run_commit.h"
#include "git/commits.h"

enum {
    RUNS_MAX = 20,
    SUSPECTS_NAMED = 10
};

void bisect_forget(struct nightly_state *series)
{
    struct bisect *bisect = &series->state.bisect;
    AUTO(run) struct run run = {0};

    if (bisect->run && run_open(&run, &series->cron->context.store, bisect->run, NULL) == 0)
        cron_cancel(series->cron, &run, "a later night ended the search", NULL);
    shape_clear(&bisect_shape, bisect);
}

void bisect_begin(struct nightly_state *series, const struct result *night)
{
    struct bisect *bisect = &series->state.bisect;
    const struct job_result *first = NULL;

    VEC_EACH (job, &night->jobs) {
        if (!verdict_blames_code(job->verdict) || job->allow_failure)
            continue;
        if (text_same(job->name, bisect->job))
            return;
        first = first ? first : job;
    }
    bisect_forget(series);
    if (!first || !series->state.wants_bisect)
        return;
    if (!series->state.green || text_same(series->state.green, night->origin.commit)) {
        notify(&series->cron->warnings, "nothing to bisect: %s",
               series->state.green ? "this commit has passed before" : "no night was green yet");
        return;
    }
    bisect->job = xstrdup(first->name);
    bisect->verdict = first->verdict;
    bisect->bad = xstrdup(night->origin.commit);
    bisect->runs = 0;
    VEC_EACH (step, &first->steps)
        if (!bisect->step && verdict_is_bad(step->verdict))
            bisect->step = xstrdup(step->name);
}

enum bisect_outcome bisect_outcome_of(const struct bisect *bisect, const struct result *result)
{
    VEC_EACH (job, &result->jobs) {
        if (!text_same(job->name, bisect->job))
            continue;
        if (job->verdict == VERDICT_PASSED)
            return BISECT_GOOD;
        if (!verdict_blames_code(job->verdict))
            return BISECT_SKIP;
        if (!bisect->step)
            return job->verdict == bisect->verdict ? BISECT_BAD : BISECT_SKIP;
        VEC_EACH (step, &job->steps) {
            if (text_same(step->name, bisect->step) && step->verdict != VERDICT_NONE)
                return step->verdict == VERDICT_PASSED ? BISECT_GOOD : BISECT_BAD;
            if (verdict_is_bad(step->verdict))
                break;
        }
    }
    return BISECT_SKIP;
}

static int conclude(struct nightly_state *series, char *conclusion, struct error *err)
{
    replace(&series->state.bisect.conclusion, conclusion);
    series->state.issue.outdated = series->state.wants_issue;
    notify(&series->cron->warnings, "bisect of %s: %s", series->state.bisect.job, conclusion);
    return nightly_state_save(series, err);
}

/* No commit could be judged, so the search is dropped, for the next red night to begin again. */
static int drop_for_owner(struct nightly_state *series, const char *why, struct error *err)
{
    bisect_forget(series);
    if (nightly_state_save(series, err) < 0)
        return -1;
    fail(err, "%s", why);
    return blame_owner(err);
}

static char *name_suspects(const struct bisect *bisect, const char *mirror,
                           const struct strv *suspects)
{
    AUTO(git_log) struct git_log log = {0};
    struct buf text = {0};

    if (suspects->count == 0)
        return xstrdup("the branch was moved back to before the last green night");
    if (suspects->count == 1) {
        buf_printf(&text, "the first bad commit is %s", bisect->bad);
        if (git_log(mirror, NULL, bisect->bad, &log, NULL) == 0 && log.count)
            buf_printf(&text, " (%.200s, by %.100s)", log.items->subject, log.items->author);
        return buf_take(&text);
    }
    if (bisect->runs >= RUNS_MAX)
        buf_printf(&text, "gave up after %d runs", RUNS_MAX);
    else
        buf_puts(&text, "some commits could not be judged");
    buf_printf(&text, "; the first bad one is among these %zu:", suspects->count);
    for (size_t i = 0; i < suspects->count && i < SUSPECTS_NAMED; i++)
        buf_printf(&text, " %s", git_short_id(suspects->items[i]).text);
    buf_puts(&text, suspects->count > SUSPECTS_NAMED ? " ..." : "");
    return buf_take(&text);
}

/* The commit to try next, or NULL. Until some commit has passed today, the cluster may be what has
 * changed, so the last green one is tried before any is blamed. */
static const char *choose(const struct nightly_stored *state, const struct strv *suspects)
{
    const struct bisect *bisect = &state->bisect;

    if (bisect->runs >= RUNS_MAX || suspects->count == 0)
        return NULL;
    VEC_EACH (commit, suspects)
        if (!text_same(*commit, bisect->bad) && !strv_has(&bisect->skipped, *commit))
            return *commit;
    return bisect->good.count || strv_has(&bisect->skipped, state->green) ? NULL : state->green;
}

/* Returns 1 if the search can go on, or 0 if it has to wait. */
static int try_commit(struct nightly_state *series, const char *commit, struct error *err)
{
    struct bisect *bisect = &series->state.bisect;
    AUTO(request) struct request request = {0};
    AUTO(run) struct run run = {0};
    struct error why;

    if (run_commit_is_over_budget(series->cron, &bisect->postponed))
        return 0;
    if (nightly_state_request(series, "bisect", commit, &request, err) < 0 ||
        run_commit_begin(&run, series->cron, err) < 0)
        return -1;
    bisect->run = xstrdup(run.id);
    shape_clear(&plan_shape, &bisect->postponed);
    if (nightly_state_save(series, err) < 0)
        return -1;
    strv_clear(&request.jobs);
    strv_push(&request.jobs, bisect->job);
    enum run_commit_outcome outcome =
        run_commit(&run, series->cron, &series->remote, &request, false, &why);
    if (outcome == COMMIT_STARTED) {
        notify(&series->cron->progress, "bisect: trying %s in run %s", git_short_id(commit).text,
               run.id);
        return 1;
    }
    replace(&bisect->run, NULL);
    if (signals_count())
        return 0;
    if (outcome == COMMIT_BAD_SETUP)
        return drop_for_owner(series, why.text, err);
    if (outcome == COMMIT_OVER_BUDGET) {
        shape_copy(&plan_shape, &bisect->postponed, &run.spec.plan);
        notify(&series->cron->warnings, "bisect of %s goes on later: %s", bisect->job, why.text);
    } else {
        notify(&series->cron->progress, "bisect: skipping %s: %s", git_short_id(commit).text,
               why.text);
        strv_push(&bisect->skipped, commit);
        bisect->runs++;
    }
    return nightly_state_save(series, err) < 0 ? -1 : outcome != COMMIT_OVER_BUDGET;
}

/* Starts the next run, or concludes. Returns as try_commit() does. */
static int narrow(struct nightly_state *series, struct error *err)
{
    struct nightly_stored *state = &series->state;
    AUTO_FREE char *mirror = remote_mirror(&series->remote, state->bisect.bad, NULL, err);
    AUTO(strv) struct strv good = {0};
    AUTO(strv) struct strv suspects = {0};

    if (!mirror)
        return -1;
    if (!git_has_commit(mirror, state->green))
        return conclude(series, xstrdup("the last green commit is gone from the repository"), err);
    strv_push(&good, state->green);
    strv_extend(&good, &state->bisect.good);
    if (git_suspects(mirror, state->bisect.bad, &good, &suspects, err) < 0)
        return -1;
    const char *commit = choose(state, &suspects);
    if (commit)
        return try_commit(series, commit, err);
    return conclude(series, name_suspects(&state->bisect, mirror, &suspects), err);
}

/* Returns as try_commit() does. */
static int collect(struct nightly_state *series, enum waiting waiting, struct error *err)
{
    struct bisect *bisect = &series->state.bisect;
    AUTO(run) struct run run = {0};
    AUTO(result) struct result result = {0};

    if (!run_commit_recover(series->cron, bisect->run)) {
        replace(&bisect->run, NULL);
        return 1;
    }
    if (run_open(&run, &series->cron->context.store, bisect->run, err) < 0)
        return -1;
    int finished = cron_advance(series->cron, &run, waiting, &result, err);
    if (finished <= 0)
        return finished;

    const char *commit = run.spec.origin.commit;
    enum bisect_outcome bisect_outcome = bisect_outcome_of(bisect, &result);
    replace(&bisect->run, NULL);
    bisect->runs++;
    if (result.verdict == VERDICT_CANCELLED)
        return conclude(series, xasprintf("stopped, since run %s was cancelled", run.id), err);
    if (result.verdict == VERDICT_REFUSED &&
        nightly_state_blame(series, &run, &result) == BLAME_SETUP)
        return drop_for_owner(series, text_or(result.reason, "Slurm refused the run"), err);
    if (bisect_outcome == BISECT_BAD && text_same(commit, series->state.green))
        return conclude(series,
                        xasprintf("%s, which passed before, now fails too; no commit is to "
                                  "blame, so look for a change on the cluster or a flaky test",
                                  git_short_id(commit).text),
                        err);
    if (bisect_outcome == BISECT_BAD)
        replace(&bisect->bad, xstrdup(commit));
    else
        strv_push(bisect_outcome == BISECT_GOOD ? &bisect->good : &bisect->skipped, commit);
    return nightly_state_save(series, err) < 0 ? -1 : 1;
}

int bisect_advance(struct nightly_state *series, enum waiting waiting, struct error *err)
{
    const struct bisect *bisect = &series->state.bisect;
    int status = 1;

    while (status > 0 && bisect->job && !bisect->conclusion && !signals_count()) {
        status = bisect->run ? collect(series, waiting, err) : narrow(series, err);
        /* Nobody else has seen a run that we start. */
        waiting = waiting == WAIT_READ_ONLY ? WAIT_NOT : waiting;
    }
    return status < 0 ? fail_context(err, "cannot bisect") : 0;
}
