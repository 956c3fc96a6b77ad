#include "watch/watch.h"

#include <math.h>
#include <signal.h>

#include "artifact/name.h"
#include "base/clock.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/say.h"
#include "engine/engine.h"
#include "engine/lease.h"
#include "report/run_page.h"
#include "report/terminal.h"
#include "report/workflow.h"
#include "store/key.h"
#include "store/logs_url.h"
#include "watch/log_follower.h"
#include "watch/progress.h"
#include "watch/publisher.h"
#include "watch/run_reporter.h"

/* Seconds of preparing that are better waited for than left to the next pass of poll. */
static const double QUICK_PREPARE = 5;

/* One process's view of one run. */
struct watcher {
    struct run *run;
    const struct site *site;
    struct engine *engine; /* NULL with a relay */
    const struct relay *relay;
    bool relay_ended;
    struct log_follower *display;
    struct run_reporter *reporter;
    struct progress progress;
    const char *only;    /* the job whose logs are shown, or NULL for all */
    bool shows_progress; /* of progress */
    unsigned version;
    double shown_at;
};

static void watcher_clear(struct watcher *watcher)
{
    run_reporter_destroy(watcher->reporter);
    engine_destroy(watcher->engine);
    progress_clear(&watcher->progress);
}

static const struct result *current(const struct watcher *watcher)
{
    return watcher->relay ? watcher->relay->result : engine_result(watcher->engine);
}

static void show_progress(struct watcher *watcher)
{
    if (watcher->shows_progress && (watcher->engine || watcher->relay))
        progress_show(&watcher->progress, watcher->display, current(watcher));
    watcher->shown_at = clock_now();
}

static void show_log(void *context, size_t index, const char *step, const char *path, bool open)
{
    struct watcher *watcher = context;
    const struct plan *plan = &watcher->run->spec.plan;
    const struct job *job = &plan->jobs.items[index];

    if (!job_has_name(job, watcher->only))
        return;
    AUTO_FREE char *title = plan->jobs.count > 1
                                ? xasprintf("%s: %s", job->name, text_or(step, "Slurm"))
                                : xstrdup(text_or(step, "Slurm"));
    AUTO_FREE char *heading = xasprintf("slurm-ci: step '%s'\n", title);
    bool headed = step && (job->steps.count > 1 || job->prepare) && job->shards <= 1;

    if (plan->jobs.count <=
        PROGRESS_FEW_JOBS) /* that the job has started comes before what it prints */
        show_progress(watcher);
    log_follower_log(watcher->display, job->name, title, headed ? heading : NULL, path, !open);
}

static void watcher_open(struct watcher *watcher, struct context *context, bool shows)
{
    struct engine_hooks hooks = {say_notifier, shows ? show_log : NULL, run_page_write, watcher};
    size_t shown = 0;

    VEC_EACH (job, &watcher->run->spec.plan.jobs)
        shown += job_has_name(job, watcher->only);
    if (shows)
        watcher->display = log_follower_open(&watcher->run->spec.masked, shown > 1,
                                             context->site.poll_interval * 2);
    if (watcher->relay)
        watcher->relay->start(watcher->relay->context, &hooks);
    else
        watcher->engine = engine_create(watcher->run, &context->site, &context->cluster, &hooks);
    watcher->site = &context->site;
    watcher->reporter = run_reporter_create(watcher->run, &context->site, &say_notifier);
}

static bool is_finished(const struct watcher *watcher)
{
    return current(watcher)->state == STATE_FINISHED;
}

/* Returns the seconds until the next step is worth taking. */
static double watcher_step(struct watcher *watcher)
{
    const struct relay *relay = watcher->relay;
    double pause = relay ? 0 : engine_step(watcher->engine);

    watcher->relay_ended = relay && !relay->step(relay->context);
    unsigned version = relay ? *relay->version : engine_version(watcher->engine);
    if (watcher->version != version || clock_now() - watcher->shown_at >= 1)
        show_progress(watcher);
    watcher->version = version;
    if (!is_finished(watcher) && !signals_count())
        run_reporter_update(watcher->reporter, current(watcher), false);
    return pause;
}

static void publish(const struct watcher *watcher, bool waits)
{
    const struct relay *relay = watcher->relay;

    if (relay && waits)
        relay->await_logs_url(relay->context);
    else if (waits)
        publisher_wait(watcher->run, watcher->site, NULL);
    else
        publisher_move_on(watcher->run, watcher->site);
}

/* The verdict goes first, and gets its link once the logs are published. `waits` is whether we stay
 * for as long as that takes. */
static void deliver(const struct watcher *watcher, const struct result *result, bool patient,
                    bool waits)
{
    const struct run *run = watcher->run;
    AUTO_FREE char *before = logs_url_get(run);

    if (waits)
        publisher_begin(run, watcher->site);
    run_reporter_update(watcher->reporter, result, patient);
    publish(watcher, waits);

    AUTO_FREE char *url = logs_url_get(run);
    if (url && watcher->display)
        say("the report and the logs are at %s", url);
    if (url && !before)
        run_reporter_update(watcher->reporter, result, patient);
    if (!run_report_is_pending(run))
        run_deactivate(run);
}

static void watcher_finish(struct watcher *watcher, bool patient, bool waits)
{
    if (is_finished(watcher))
        deliver(watcher, current(watcher), patient, waits);
}

static void take_result(const struct watcher *watcher, struct result *result)
{
    result_clear(result);
    shape_copy(&result_shape, result, current(watcher));
}

void watch_signals(void)
{
    signals_catch();
    if (in_workflow())
        signals_follow_parent();
}

void watch_announce(const struct run *run, const struct result *result)
{
    AUTO_FREE char *name = artifact_name(run);
    struct error err;

    if (workflow_outputs(run, result, name, &err) < 0)
        say("%s", err.text);
}

static void present(struct watcher *watcher, const struct watch *how)
{
    const struct result *result = current(watcher);
    AUTO(buf) struct buf text = {0};
    struct error err;

    outputs_copy(&how->outputs, result);
    if (!how->inner) {
        watch_announce(watcher->run, result);
        if (run_report_summary(watcher->run, result, &err) < 0)
            say("%s", err.text);
    }
    if (!watcher->display)
        return;
    if (in_workflow() && !how->inner)
        workflow_annotations(&text, result, !run_reporter_annotates(watcher->reporter));
    if (result->verdict != VERDICT_REFUSED)
        terminal_summary(&text, result, wants_colour(in_workflow() ? 1 : 2));
    if (!in_workflow() && !how->inner)
        terminal_next_steps(&text, result, how->relay ? how->relay->destination : NULL,
                            wants_colour(2));
    log_follower_conclude(watcher->display, buf_text(&text));
    if (result->verdict == VERDICT_REFUSED)
        say("%s", result->reason);
}

static const char *signal_name(void)
{
    return signals_last() == SIGINT ? "SIGINT" : signals_last() == SIGHUP ? "SIGHUP" : "SIGTERM";
}

int watch_run(struct run *run, struct context *context, const struct watch *how,
              struct result *result, struct error *err)
{
    AUTO(watcher)
    struct watcher watcher = {run, .relay = how->relay, .shows_progress = !how->quiet};
    bool cancelled = false;

    if (outputs_check(&how->outputs, err) < 0)
        return -1;
    watch_signals();
    struct lease *lease = lease_hold(run);
    watcher_open(&watcher, context, !how->quiet);
    if (!how->inner && !is_finished(&watcher))
        watch_announce(run, current(&watcher));
    while (!is_finished(&watcher) && !watcher.relay_ended && (how->cancels || !signals_count())) {
        if (signals_count() && !cancelled) {
            AUTO_FREE char *reason = xasprintf("slurm-ci was stopped by %s", signal_name());

            if (how->relay)
                how->relay->cancel(how->relay->context, reason);
            else
                engine_cancel(watcher.engine, reason);
            say("cancelling run %s", run->id);
            cancelled = true;
        }
        int signals = signals_count();
        double pause = watcher_step(&watcher);
        if (pause > 0 && !is_finished(&watcher) && signals == signals_count())
            clock_sleep(fmin(pause, 1));
    }
    lease_release(lease);

    bool finished = is_finished(&watcher);
    if (finished)
        present(&watcher, how);
    else
        say("stopped watching; run %s goes on, and 'slurm-ci wait %s%s%s' takes it up", run->id,
            run->id, how->relay ? " --ssh " : "", how->relay ? how->relay->destination : "");
    watcher_finish(&watcher, true, !how->inner);
    take_result(&watcher, result);
    if (watcher.display)
        log_follower_close(watcher.display);
    if (finished)
        key_collect(run);
    return finished ? (int)result->exit_code : EXIT_CANCELLED;
}

/* `for_prepare` is how long to wait for the copies and `prepare`s that we begin. */
static void move_on(struct run *run, struct context *context, double for_prepare,
                    const struct stop_check *stop, struct result *result)
{
    AUTO(watcher) struct watcher watcher = {run};
    AUTO_FREE char *cancelled = run_cancel_reason(run);
    double start = clock_now();
    double patience = start + (cancelled ? 20 : 0);
    int signals = signals_count();

    watcher_open(&watcher, context, false);
    while (!is_finished(&watcher) && engine_can_step(run) && signals == signals_count() &&
           !(stop && stop->is_asked(stop->context))) {
        unsigned version = engine_version(watcher.engine);
        double pause = engine_step(watcher.engine);
        bool waits = engine_is_preparing(watcher.engine) && clock_now() - start < for_prepare;

        if (version == engine_version(watcher.engine) && pause > 0.005 && clock_now() > patience &&
            !waits)
            break;
        clock_sleep(isfinite(pause) && (cancelled || waits) ? pause : 0);
    }
    if (!is_finished(&watcher))
        run_reporter_update(watcher.reporter, current(&watcher), false);
    watcher_finish(&watcher, false, false);
    take_result(&watcher, result);
}

int watch_peek(struct run *run, struct context *context, bool ask, struct result *result,
               struct error *err)
{
    int found = run_result(run, result, err);

    if (found)
        return found;
    struct engine *engine = engine_create(run, &context->site, &context->cluster,
                                          &(struct engine_hooks){.read_only = true});
    context->cluster.timeout = 3;
    if (ask)
        engine_ask(engine);
    shape_copy(&result_shape, result, engine_result(engine));
    engine_destroy(engine);
    return 0;
}

bool watch_report(struct run *run, struct context *context)
{
    AUTO(watcher) struct watcher watcher = {run, &context->site};
    AUTO(result) struct result result = {0};

    if (!run_report_is_pending(run) || run_result(run, &result, NULL) <= 0)
        return true;
    watch_signals();
    watcher.reporter = run_reporter_create(run, &context->site, &say_notifier);
    deliver(&watcher, &result, true, true);
    return !run_github_is_pending(run);
}

void watch_once(struct run *run, struct context *context, struct result *result)
{
    move_on(run, context, QUICK_PREPARE, NULL, result);
}

void watch_until_submitted(struct run *run, struct context *context, const struct stop_check *stop,
                           struct result *result)
{
    move_on(run, context, INFINITY, stop, result);
}

struct watcher *watcher_create(struct run *run, struct context *context)
{
    struct watcher *watcher = xcalloc(1, sizeof(*watcher));

    watcher->run = run;
    watcher_open(watcher, context, false);
    return watcher;
}

double watcher_move_on(struct watcher *watcher, const struct result **result)
{
    double pause = watcher_step(watcher);

    watcher_finish(watcher, false, false);
    *result = current(watcher);
    return fmin(pause, 1);
}

void watcher_destroy(struct watcher *watcher)
{
    if (watcher)
        watcher_clear(watcher);
    free(watcher);
}

bool watch_are_chosen_finished(const struct run *run, const struct result *result, const char *name)
{
    for (size_t i = 0; i < result->jobs.count; i++)
        if (job_has_name(&run->spec.plan.jobs.items[i], name) &&
            result->jobs.items[i].state != STATE_FINISHED)
            return false;
    return true;
}

int watch_check_chosen(const struct run *run, const char *name, struct error *err)
{
    AUTO(strv) struct strv groups = {0};

    VEC_EACH (job, &run->spec.plan.jobs) {
        if (job_has_name(job, name))
            return 0;
        if (!strv_has(&groups, job->group))
            strv_push(&groups, job->group);
    }
    AUTO_FREE char *list = strv_join(&groups, ", ");
    return name ? fail(err, "run %s has no job '%s'; it has: %s", run->id, name, list) : 0;
}

void watch_point_to_carried_logs(const struct run *run, const struct result *result,
                                 const char *name)
{
    for (size_t i = 0; name && i < run->spec.plan.jobs.count && i < result->jobs.count; i++) {
        const struct job_result *job = &result->jobs.items[i];

        if (job->carried_from && job_has_name(&run->spec.plan.jobs.items[i], name))
            say("job '%s' was carried over; run %s has its logs", job->name, job->carried_from);
    }
}

int watch_logs(struct run *run, struct context *context, const char *job, bool follow,
               const struct relay *relay, struct error *err)
{
    AUTO(watcher) struct watcher watcher = {run, .relay = relay, .only = job};

    if (watch_check_chosen(run, job, err) < 0)
        return -1;
    watch_signals();
    watcher_open(&watcher, context, true);
    while (relay && !signals_count() && relay->step(relay->context))
        continue;
    follow &= !relay;
    while (follow && !watch_are_chosen_finished(run, current(&watcher), job) && !signals_count()) {
        /* Without a watcher, nobody else would ever find that the job is over. */
        if (lease_is_watched(run))
            engine_look(watcher.engine);
        else
            watcher_step(&watcher);
        clock_sleep(fmax(context->site.poll_interval, 0.2));
    }
    if (follow)
        watcher_finish(&watcher, false, false);
    if (!relay)
        watch_point_to_carried_logs(run, current(&watcher), job);
    return log_follower_close(watcher.display) || signals_count() ? 0 : EXIT_FAILURE;
}
