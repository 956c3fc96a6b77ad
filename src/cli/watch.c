#include "cli/watch.h"

#include <math.h>
#include <signal.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/display.h"
#include "cli/news.h"
#include "cli/say.h"
#include "engine/engine.h"
#include "engine/lease.h"
#include "github/artifact_name.h"
#include "github/reporter.h"
#include "report/page.h"
#include "report/terminal.h"
#include "report/workflow.h"
#include "store/key.h"

const struct option_spec output_options[] = {
    {"result", 0, OPTION_PATH, "FILE", "copy result.json there"},
    {"archive", 0, OPTION_PATH, "FILE", "copy the archive, a .tar.gz, there"},
    {0},
};

/* One process's view of one run. */
struct session {
    struct run *run;
    struct engine *engine;
    struct display *display;
    struct reporter *reporter;
    struct news news;
    const char *only; /* the job whose logs are shown, or NULL for all */
    bool tells;       /* of progress */
    unsigned version;
    double told_at;
};

static void session_clear(struct session *session)
{
    reporter_destroy(session->reporter);
    engine_destroy(session->engine);
    news_clear(&session->news);
}

static bool is_chosen(const struct job *job, const char *name)
{
    return !name || text_same(job->name, name) || text_same(job->base, name) ||
           text_same(job->group, name);
}

static void tell_progress(struct session *session)
{
    if (session->tells && session->engine)
        news_tell(&session->news, session->display, engine_result(session->engine));
    session->told_at = clock_now();
}

static void show_log(void *context, size_t index, const char *step, const char *path, bool open)
{
    struct session *session = context;
    const struct plan *plan = &session->run->spec.plan;
    const struct job *job = &plan->jobs.items[index];

    if (!is_chosen(job, session->only))
        return;
    AUTO_FREE char *title = plan->jobs.count > 1
                                ? xasprintf("%s: %s", job->name, text_or(step, "Slurm"))
                                : xstrdup(text_or(step, "Slurm"));
    AUTO_FREE char *heading = xasprintf("slurm-ci: step '%s'\n", title);
    bool headed = step && (job->steps.count > 1 || job->prepare) && job->shards <= 1;

    if (plan->jobs.count <=
        NEWS_FEW_JOBS) /* that the job has started comes before what it prints */
        tell_progress(session);
    display_log(session->display, job->name, title, headed ? heading : NULL, path, !open);
}

static int write_page(void *context, const struct result *result, int fd)
{
    return page_write(((struct session *)context)->run, result, fd);
}

static void session_open(struct session *session, struct context *context, bool shows)
{
    struct engine_hooks hooks = {say_notifier, shows ? show_log : NULL, write_page, session};
    size_t shown = 0;

    VEC_EACH (job, &session->run->spec.plan.jobs)
        shown += is_chosen(job, session->only);
    if (shows)
        session->display = display_open(shown > 1, context->site.poll_interval * 2);
    session->engine = engine_create(session->run, &context->site, &context->cluster, &hooks);
    session->reporter = reporter_create(session->run, &context->site, &say_notifier);
}

static bool is_finished(const struct session *session)
{
    return engine_result(session->engine)->state == STATE_FINISHED;
}

/* Returns the seconds until the next step is worth taking. */
static double session_step(struct session *session)
{
    double pause = engine_step(session->engine);

    if (session->version != engine_version(session->engine) || clock_now() - session->told_at >= 1)
        tell_progress(session);
    session->version = engine_version(session->engine);
    if (!is_finished(session) && !signals_count())
        reporter_update(session->reporter, engine_result(session->engine));
    return pause;
}

static void session_finish(struct session *session)
{
    if (!is_finished(session))
        return;
    reporter_update(session->reporter, engine_result(session->engine));
    if (!reporter_owes(session->run))
        run_retire(session->run);
}

static void take_result(const struct session *session, struct result *result)
{
    result_clear(result);
    shape_copy(&result_shape, result, engine_result(session->engine));
}

void watch_signals(void)
{
    signals_catch();
    if (in_workflow())
        signals_follow_parent();
}

int watch_check_outputs(const struct args *args, struct error *err)
{
    for (const struct option_spec *option = output_options; option->name; option++) {
        const char *path = args_text(args, option->name);
        AUTO_FREE char *folder = path_folder(text_or(path, "."));
        AUTO(draft) struct draft draft = {0};
        struct stat status;
        bool exists = path && stat(path, &status) == 0;

        if (exists && S_ISDIR(status.st_mode))
            return fail(err, "--%s: '%s' is a folder; name a file", option->name, path);
        if (path && !(exists && !S_ISREG(status.st_mode)) &&
            (dir_make(folder, 0777, err) < 0 || draft_open(&draft, path, 0600, err) < 0))
            return fail_context(err, "--%s", option->name);
    }
    return 0;
}

static void copy_outputs(const struct result *result, const struct args *args)
{
    const char *result_path = args_text(args, "result");
    const char *archive_path = args_text(args, "archive");
    AUTO_FREE char *text = result_path ? result_format(result) : NULL;
    struct error err;

    if (archive_path && result->archive && file_copy(result->archive, archive_path, &err) < 0)
        say("--archive: %s", err.text);
    if (text && file_export(result_path, text, &err) < 0)
        say("--result: %s", err.text);
}

void watch_announce(const struct run *run, const struct result *result)
{
    AUTO_FREE char *name = artifact_name(run);
    struct error err;

    if (workflow_outputs(run, result, name, &err) < 0)
        say("%s", err.text);
}

static void present(struct session *session, const struct watch *how)
{
    const struct result *result = engine_result(session->engine);
    AUTO(buf) struct buf text = {0};
    struct error err;

    if (how->args)
        copy_outputs(result, how->args);
    if (!how->inner) {
        watch_announce(session->run, result);
        if (workflow_summary(session->run, result, &err) < 0)
            say("%s", err.text);
    }
    if (!session->display)
        return;
    if (in_workflow() && !how->inner) {
        workflow_annotations(&text, result);
        display_text(session->display, 1, buf_text(&text));
        buf_truncate(&text, 0);
    }
    if (result->verdict == VERDICT_REFUSED) {
        say("%s", result->reason);
        return;
    }
    terminal_summary(&text, result, wants_colour(2));
    display_text(session->display, 2, buf_text(&text));
}

static const char *signal_name(void)
{
    return signals_last() == SIGINT ? "SIGINT" : signals_last() == SIGHUP ? "SIGHUP" : "SIGTERM";
}

int watch_run(struct run *run, struct context *context, const struct watch *how,
              struct result *result, struct error *err)
{
    AUTO(session) struct session session = {run, .tells = !how->quiet};
    bool cancelled = false;

    if (how->args && watch_check_outputs(how->args, err) < 0)
        return -1;
    watch_signals();
    struct lease *lease = lease_hold(run);
    session_open(&session, context, !how->quiet);
    if (!how->inner && !is_finished(&session))
        watch_announce(run, engine_result(session.engine));
    while (!is_finished(&session) && (how->cancels || !signals_count())) {
        if (signals_count() && !cancelled) {
            AUTO_FREE char *reason = xasprintf("slurm-ci was stopped by %s", signal_name());

            engine_cancel(session.engine, reason);
            say("cancelling run %s", run->id);
            cancelled = true;
        }
        int signals = signals_count();
        double pause = session_step(&session);
        if (!is_finished(&session) && signals == signals_count())
            clock_sleep(fmin(pause, 1));
    }
    lease_release(lease);

    bool finished = is_finished(&session);
    if (finished)
        present(&session, how);
    else
        say("stopped watching; run %s goes on, and 'slurm-ci wait %s' takes it up", run->id,
            run->id);
    session_finish(&session);
    take_result(&session, result);
    if (session.display)
        display_close(session.display);
    if (finished)
        key_collect(run);
    return finished ? (int)result->exit_code : EXIT_CANCELLED;
}

int watch_once(struct run *run, struct context *context, struct result *result, struct error *err)
{
    AUTO(session) struct session session = {run};
    AUTO_FREE char *cancelled = run_cancel_reason(run);
    double patience = clock_now() + (cancelled ? 20 : 0);
    int signals = signals_count();

    (void)err;
    session_open(&session, context, false);
    while (!is_finished(&session) && engine_can_step(run) && signals == signals_count()) {
        unsigned version = engine_version(session.engine);
        double pause = engine_step(session.engine);

        if (version == engine_version(session.engine) && pause > 0.005 && clock_now() > patience)
            break;
        clock_sleep(isfinite(pause) && cancelled ? pause : 0);
    }
    if (!is_finished(&session))
        reporter_update(session.reporter, engine_result(session.engine));
    session_finish(&session);
    take_result(&session, result);
    return 0;
}

static bool are_chosen_finished(const struct session *session)
{
    const struct result *result = engine_result(session->engine);

    for (size_t i = 0; i < result->jobs.count; i++)
        if (is_chosen(&session->run->spec.plan.jobs.items[i], session->only) &&
            result->jobs.items[i].state != STATE_FINISHED)
            return false;
    return true;
}

static int check_chosen(const struct run *run, const char *name, struct error *err)
{
    AUTO(strv) struct strv groups = {0};

    VEC_EACH (job, &run->spec.plan.jobs) {
        if (is_chosen(job, name))
            return 0;
        if (!strv_has(&groups, job->group))
            strv_push(&groups, job->group);
    }
    AUTO_FREE char *list = strv_join(&groups, ", ");
    return name ? fail(err, "run %s has no job '%s'; it has: %s", run->id, name, list) : 0;
}

int watch_logs(struct run *run, struct context *context, const char *job, bool follow,
               struct error *err)
{
    AUTO(session) struct session session = {run, .only = job};

    if (check_chosen(run, job, err) < 0)
        return -1;
    watch_signals();
    session_open(&session, context, true);
    while (follow && !are_chosen_finished(&session) && !signals_count()) {
        /* Without a watcher, nobody else would ever find that the job is over. */
        if (lease_is_watched(run))
            engine_look(session.engine);
        else
            session_step(&session);
        clock_sleep(fmax(context->site.poll_interval, 0.2));
    }
    if (follow)
        session_finish(&session);
    return display_close(session.display) || signals_count() ? 0 : EXIT_FAILURE;
}
