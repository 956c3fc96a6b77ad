#include "cron/nightly.h"

#include "base/dir.h"
#include "base/signals.h"
#include "base/text.h"
#include "cron/last_seen.h"
#include "cron/nightly_bisect.h"
#include "cron/nightly_issue.h"
#include "cron/run_commit.h"
#include "cron/state.h"
#include "git/commits.h"
#include "github/check_text.h"
#include "github/notice.h"
#include "github/overall.h"
#include "launch/launch.h"
#include "report/markdown.h"
#include "report/redact.h"
#include "result/run_verdict.h"
#include "store/logs_url.h"
#include "store/site_id.h"
#include "watch/run_reporter.h"

enum {
    REPORT_MAX = 20000 /* two of these and the commits fit in an issue */
};

static void turn_red(struct nightly_stored *state, const char *commit, char *markdown)
{
    replace(&state->red, xstrdup(commit));
    replace(&state->failure, markdown);
    replace(&state->fault, NULL);
    replace(&state->unlinked, NULL);
    state->issue.outdated = state->wants_issue;
}

/* The status that speaks where no job does. It has its own name, to leave that of a push alone. */
static void notice(struct nightly_state *series, enum commit_state state, const char *text)
{
    const struct context *context = &series->cron->context;
    struct error err;

    if (!series->remote.reports)
        return;
    AUTO_FREE char *site_id = store_site_id(&context->store, context->site.name);
    AUTO_FREE char *name = overall_name(context->site.name, "nightly");
    struct notice status = {series->state.noticed, site_id, name, state, text};
    if (notice_send(&series->remote.client, &status, &err) < 0)
        cron_fail(series->cron, series->remote.name, &err);
}

/* Whether the night counts against its commit. One that Slurm refused does if the job file is why,
 * or if another job had failed by then. */
static bool is_red(struct nightly_state *series, const struct run *run, const struct result *result)
{
    struct error why;

    VEC_EACH (job, &result->jobs)
        if (verdict_blames_code(job->verdict) && !job_is_allowed(job))
            return true;
    if (result->verdict != VERDICT_REFUSED)
        return verdict_blames_code(result->verdict);
    enum blame blame = nightly_state_blame(series, run, result);
    if (blame == BLAME_COMMIT)
        return true;
    fail(&why, "Slurm refused run %s, which does not count against the commit", run->id);
    if (blame == BLAME_SETUP)
        blame_owner(&why);
    else
        fail_context(&why,
                     "cannot tell whether the job file, the site file or the crontab is wrong");
    notify(&series->cron->warnings, "%s", why.text);
    return false;
}

static void answer_notice(struct nightly_state *series, const struct run *run,
                          const struct result *result, bool red)
{
    AUTO(excerpts) struct excerpts excerpts = {0};
    AUTO(redacted) struct redacted redacted = {0};

    if (!text_same(series->state.noticed, result->origin.commit))
        return;
    excerpts_read(&excerpts, run, result);
    redact_run(&redacted, run, result, &excerpts);
    AUTO_FREE char *text = markdown_description(&redacted.result, NULL);
    notice(series, commit_state_of(red ? VERDICT_FAILED : result->verdict), text);
}

/* A night that was cancelled says nothing about the code or the cluster. */
static int remember(struct nightly_state *series, const struct run *run,
                    const struct result *result, struct error *err)
{
    struct nightly_stored *state = &series->state;
    AUTO(buf) struct buf report = {0};
    bool red = is_red(series, run, result);

    answer_notice(series, run, result, red);
    if (verdict_is_bad(result->verdict))
        redact_report(&report, run, result, REPORT_MAX);
    if (result->verdict == VERDICT_PASSED) {
        replace(&state->green, xstrdup(result->origin.commit));
        replace(&state->flaky, jobs_flaky_words(result->jobs.items, result->jobs.count));
        replace(&state->failure, NULL);
        replace(&state->fault, NULL);
        state->issue.outdated = state->issue.marker && series->remote.reports;
        bisect_forget(series);
    } else if (result->verdict == VERDICT_INFRASTRUCTURE) {
        replace(&state->fault, buf_take(&report));
        state->issue.outdated = state->wants_issue;
    } else if (red) {
        turn_red(state, result->origin.commit, buf_take(&report));
        bisect_begin(series, result);
    }
    if (red || result->verdict == VERDICT_INFRASTRUCTURE)
        replace(&state->unlinked, run->spec.publishes_logs ? xstrdup(run->id) : NULL);
    replace(&state->run, NULL);
    return nightly_state_save(series, err);
}

/* Returns 1 once the night is finished and remembered, else 0. */
static int finish(struct nightly_state *series, struct run *run, enum waiting waiting,
                  struct result *result, struct error *err)
{
    int finished = cron_advance(series->cron, run, waiting, result, err);

    if (finished <= 0)
        return finished;
    if (waiting != WAIT_SHOWING && verdict_is_bad(result->verdict))
        cron_announce(series->cron, result);
    return remember(series, run, result, err) < 0 ? -1 : 1;
}

/* Opens the night that is under way. Returns 1, or 0 if there is none. */
static int reopen(struct nightly_state *series, struct run *run, struct error *err)
{
    if (!series->state.run)
        return 0;
    if (run_commit_recover(series->cron, series->state.run))
        return run_open(run, &series->cron->context.store, series->state.run, err) < 0 ? -1 : 1;
    replace(&series->state.run, NULL);
    return nightly_state_save(series, err);
}

/* A night's logs may be published long after its report was written. */
static int link_logs(struct nightly_state *series, struct error *err)
{
    struct nightly_stored *state = &series->state;
    char **report = state->fault ? &state->fault : &state->failure;
    AUTO(run) struct run run = {0};

    if (!state->unlinked)
        return 0;
    bool is_there = *report && run_id_is_valid(state->unlinked) &&
                    run_open(&run, &series->cron->context.store, state->unlinked, NULL) == 0;
    bool may_come = is_there && run_report_is_pending(&run);
    AUTO_FREE char *url = is_there ? logs_url_get(&run) : NULL;
    if (!url && may_come)
        return 0;
    if (url) {
        replace(report, xasprintf("[The report and all logs](%s).\n\n%s", url, *report));
        state->issue.outdated = state->wants_issue;
    }
    replace(&state->unlinked, NULL);
    return nightly_state_save(series, err);
}

/* The issue goes first, since a search can take hours. Neither changes the night's verdict. */
static void follow_up(struct nightly_state *series, enum waiting waiting)
{
    struct error err;
    int tracked = link_logs(series, &err) < 0 ? -1 : nightly_issue_update(series, &err);

    if (tracked < 0)
        cron_fail(series->cron, series->remote.name, &err);
    if (bisect_advance(series, waiting, &err) < 0 ||
        (tracked == 0 && nightly_issue_update(series, &err) < 0))
        cron_fail(series->cron, series->remote.name, &err);
}

/* Says on the commit, and for a fault of the job file in the issue too, why nothing ran. A mistake
 * of our owner's is for them alone. */
static int refuse(struct nightly_state *series, const char *commit, enum run_commit_outcome outcome,
                  struct error *why)
{
    bool broken = outcome == COMMIT_BAD_INPUT || outcome == COMMIT_NO_JOBS;
    AUTO_FREE char *cause = redact_paths(why->text);
    AUTO_FREE char *words = xasprintf("The nightly did not run: %s", cause);
    struct buf report = {0};
    struct error err;

    replace(&series->state.run, NULL);
    if (signals_count())
        return -1;
    if (outcome == COMMIT_BAD_SETUP || outcome == COMMIT_BAD_NAME) {
        if (nightly_state_save(series, &err) < 0)
            cron_fail(series->cron, series->remote.name, &err);
        return blame_owner(why);
    }
    if (broken) {
        buf_puts(&report, "The job file is at fault, so nothing ran.\n\n");
        markdown_block(&report, cause);
        turn_red(&series->state, commit, buf_take(&report));
    }
    replace(&series->state.noticed, xstrdup(commit));
    notice(series, broken ? COMMIT_FAILURE : COMMIT_ERROR, words);
    if (nightly_state_save(series, &err) < 0 || nightly_issue_update(series, &err) < 0)
        cron_fail(series->cron, series->remote.name, &err);
    return -1;
}

struct tonight {
    const struct nightly *asked;
    char *branch;
    bool default_branch;
    char *commit;
};

static void tonight_clear(struct tonight *tonight)
{
    free(tonight->branch);
    free(tonight->commit);
}

/* A commit that has passed gets a run without jobs, so that it is recorded as skipped. */
static int start(struct nightly_state *series, const struct tonight *tonight, struct run *run,
                 struct error *err)
{
    struct nightly_stored *state = &series->state;
    AUTO(request) struct request request = {0};

    if (nightly_state_request(series, "nightly", tonight->commit, &request, err) < 0 ||
        run_commit_begin(run, series->cron, err) < 0)
        return -1;
    request.origin.default_branch = tonight->default_branch;
    request.lease = tonight->asked->lease;
    if (!tonight->asked->force && text_same(tonight->commit, state->green) && !state->failure &&
        !state->fault) {
        run->spec.plan.mode = xstrdup(request.mode);
        request.skip_reason = xasprintf("%s has passed already; --force runs it again",
                                        git_short_id(tonight->commit).text);
        return launch_publish(run, &series->cron->context, &request, err);
    }
    request.report = series->remote.reports;
    state->run = xstrdup(run->id);
    if (nightly_state_save(series, err) < 0)
        return -1;
    enum run_commit_outcome outcome =
        run_commit(run, series->cron, &series->remote, &request, false, err);
    return outcome == COMMIT_STARTED ? 0 : refuse(series, tonight->commit, outcome, err);
}

static int run_night(struct nightly_state *series, const struct tonight *tonight,
                     struct result *result, struct error *err)
{
    bool detach = tonight->asked->detach;
    AUTO(run) struct run run = {0};
    int left = reopen(series, &run, err);

    if (left < 0)
        return -1;
    if (left) {
        notify(&series->cron->progress, "carrying on with run %s", run.id);
        int ended = cron_advance(series->cron, &run, WAIT_NOT, result, err);
        if (ended < 0)
            return -1;
        /* It serves for tonight if it tests the same commit, and has something to say about it. */
        bool spent = ended && (tonight->asked->force || result->verdict == VERDICT_CANCELLED);
        if (text_same(run.spec.origin.commit, tonight->commit) && !spent)
            return finish(series, &run, detach ? WAIT_READ_ONLY : WAIT_SHOWING, result, err) < 0
                       ? -1
                       : 0;
        ended = finish(series, &run, detach ? WAIT_READ_ONLY : WAIT_QUIETLY, result, err);
        if (ended == 0 && detach)
            notify(&series->cron->warnings,
                   "run %s of an earlier night is still going; %s was "
                   "not submitted",
                   run.id, git_short_id(tonight->commit).text);
        if (ended <= 0)
            return ended;
        run_clear(&run);
    }
    if (start(series, tonight, &run, err) < 0)
        return -1;
    if (!series->state.run)
        return cron_advance(series->cron, &run, detach ? WAIT_NOT : WAIT_SHOWING, result, err);
    return finish(series, &run, detach ? WAIT_NOT : WAIT_SHOWING, result, err);
}

static int find_branch(struct tonight *tonight, struct remote *remote, struct error *err)
{
    AUTO_FREE char *usual = remote_default_branch(remote, err);

    tonight->branch = xstrdup(text_or(tonight->asked->branch, usual));
    tonight->default_branch = text_same(tonight->branch, usual);
    return tonight->branch ? 0 : -1;
}

/* Nights belong together if they test the same branch in the same way. */
static char *series_folder(const struct nightly_state *series, const struct tonight *tonight)
{
    AUTO_FREE char *jobs = strv_join(&tonight->asked->jobs, " ");
    AUTO_FREE char *options = strv_join(&tonight->asked->options, "\n");
    AUTO_FREE char *detail = xasprintf("%s\n%s\n%s", tonight->branch, jobs, options);
    AUTO_FREE char *name = state_name(series->remote.name, detail);

    return state_path(&series->cron->context.store, "nightly", name);
}

static void store_settings(struct nightly_state *series, const struct tonight *tonight)
{
    const struct nightly *asked = tonight->asked;
    struct nightly_stored *state = &series->state;

    replace(&state->repository, xstrdup(asked->repository));
    replace(&state->url, asked->url ? xstrdup(series->remote.url) : NULL);
    replace(&state->branch, xstrdup(tonight->branch));
    strv_clear(&state->options);
    strv_extend(&state->options, &asked->options);
    strv_clear(&state->jobs);
    strv_extend(&state->jobs, &asked->jobs);
    state->wants_issue = asked->issue;
    state->wants_bisect = asked->bisect;
}

static int preview(struct nightly_state *series, const struct tonight *tonight, struct error *err)
{
    AUTO_FREE char *commit = remote_head(&series->remote, tonight->branch, err);
    AUTO(request) struct request request = {0};
    AUTO(run) struct run run = {0};

    store_settings(series, tonight);
    if (!commit || nightly_state_request(series, "nightly", commit, &request, err) < 0)
        return -1;
    request.dry_run = true;
    if (run_commit_begin(&run, series->cron, err) < 0 ||
        run_commit(&run, series->cron, &series->remote, &request, false, err) != COMMIT_STARTED)
        return -1;
    return run_remove(&series->cron->context.store, run.id, err);
}

int nightly_run(struct cron *cron, const struct nightly *nightly, struct result *result,
                struct error *err)
{
    AUTO(nightly_state) struct nightly_state series = {.cron = cron};
    AUTO(tonight) struct tonight tonight = {.asked = nightly};
    struct remote *remote = &series.remote;

    if (remote_open(remote, cron, nightly->repository, nightly->url, err) < 0)
        return -1;
    if (nightly->issue && !remote->reports)
        return fail(err, "a tracking issue needs --repo and a token: set GITHUB_TOKEN, or github "
                         "in the site file");
    if (nightly->repository && !remote->reports)
        notify(&cron->progress, "there is no token, so nothing is reported to GitHub");
    if ((!nightly->dry_run && cron_needs_slurm(err) < 0) || find_branch(&tonight, remote, err) < 0)
        return -1;
    if (nightly->dry_run)
        return preview(&series, &tonight, err);

    AUTO_FREE char *folder = series_folder(&series, &tonight);
    AUTO_FREE char *subject = xasprintf("%s, branch %s", remote->name, tonight.branch);
    int taken = nightly_state_take(&series, folder, err);
    if (taken == 0)
        notify(&cron->warnings, "another nightly of %s, is at work; nothing was submitted",
               subject);
    if (taken <= 0)
        return taken;
    store_settings(&series, &tonight);
    tonight.commit = remote_head(remote, tonight.branch, err);
    if (!tonight.commit || last_seen_note(&cron->context.store, subject, err) < 0 ||
        run_night(&series, &tonight, result, err) < 0)
        return -1;
    /* An issue that could not be closed, also when tonight was skipped. */
    if (series.state.issue.marker && remote->reports && !series.state.failure &&
        !series.state.fault)
        series.state.issue.outdated = true;
    if (!signals_count())
        follow_up(&series, nightly->detach ? WAIT_NOT : WAIT_QUIETLY);
    return 1;
}

static int resume(struct cron *cron, const char *folder, struct error *err)
{
    AUTO(nightly_state) struct nightly_state series = {.cron = cron};
    AUTO(run) struct run run = {0};
    AUTO(result) struct result result = {0};
    int status = nightly_state_take(&series, folder, err);

    if (status <= 0)
        return status;
    if (remote_open(&series.remote, cron, series.state.repository, series.state.url, err) < 0)
        return -1;
    status = reopen(&series, &run, err);
    if (status < 0 || (status && finish(&series, &run, WAIT_READ_ONLY, &result, err) < 0))
        return -1;
    follow_up(&series, WAIT_READ_ONLY);
    return 0;
}

void nightly_resume_all(struct cron *cron)
{
    AUTO_FREE char *parent = state_path(&cron->context.store, "nightly", NULL);
    AUTO(strv) struct strv names = {0};
    struct error err;

    dir_list(parent, &names, NULL);
    VEC_EACH (name, &names) {
        AUTO_FREE char *folder = path_join(parent, *name);

        if (!signals_count() && nightly_state_has_work(folder) && resume(cron, folder, &err) < 0)
            cron_fail(cron, "cannot carry a nightly on", &err);
    }
}
