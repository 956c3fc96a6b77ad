/* What happens on the submitting host before a job's first attempt: a variant's workspace is
 * copied, and the script runs `prepare` and pulls the image. A supervisor does each; we only start
 * and watch it. */
#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"
#include "base/signals.h"
#include "base/text.h"
#include "engine/internal.h"
#include "engine/supervisor.h"
#include "script/script.h"
#include "store/cache_scope.h"

enum {
    SUPERVISORS_MAX = 16, /* of a run, those that wait for a slot included */
    STOP_PATIENCE = 5,    /* for a supervisor to end its processes */
};

char *engine_script(const struct run *run, const struct job *job, const char *folder)
{
    AUTO_FREE char *workspace = run_workspace(run, job);
    AUTO_FREE char *images = store_path(&run->store, STORE_IMAGES);
    AUTO_FREE char *cache = cache_folder(run);
    AUTO_FREE char *shell_of = run_shell_of(run);
    struct script_place place = {
        .run = text_or(shell_of, run->id),
        .shell = shell_of,
        .run_folder = run->folder,
        .folder = folder,
        .workspace = workspace,
        .images = images,
        .cache = cache,
        .origin = &run->spec.origin,
        .base_commit = text_or(run->spec.plan.base_commit, run->spec.base_commit),
        .inherited = &run->spec.inherited,
        .named_variables = run->spec.named_variables,
        .named = run->spec.variable_names,
        .lease = run->spec.lease,
        .file_delay = run->spec.file_delay,
        .log_limit = run_log_limit(run),
    };

    return script_render(&run->spec.plan, job, &place);
}

static bool has_script(const struct job *job)
{
    return job->prepare || job->container;
}

/* Shards share one preparation, which the first of them keeps track of. */
static struct task *first_shard(const struct engine *engine, const struct task *task)
{
    return &engine->tasks[attempt_first_shard(engine->run, task->index)];
}

static void show_log(const struct engine *engine, struct task *task, bool open)
{
    struct preparation *preparation = &task->preparation;

    if (!engine->hooks.log || preparation->log_closed || (open && preparation->log_opened))
        return;
    AUTO_FREE char *folder = attempt_prepare_folder(engine->run, task->index);
    AUTO_FREE char *log = path_join(folder, PREPARE_LOG);
    if (!file_exists(log))
        return;
    engine->hooks.log(engine->hooks.context, task->index, "prepare", log, open);
    preparation->log_opened = true;
    preparation->log_closed = !open;
}

void prepare_look(struct engine *engine, struct task *task)
{
    if (!has_script(task->job) || task->preparation.log_closed || first_shard(engine, task) != task)
        return;
    AUTO_FREE char *folder = attempt_prepare_folder(engine->run, task->index);
    AUTO_FREE char *done = mark_get(folder, PREPARE_DONE);
    show_log(engine, task, !done);
}

static void set_verdict(struct preparation *preparation, enum verdict verdict, long code,
                        const char *reason)
{
    preparation->verdict = verdict;
    preparation->exit_code = code > 0 ? (int)code : verdict_exit_code(verdict);
    preparation->reason = xstrdup(text_or(reason, "-"));
}

/* Takes the verdict from the text of the mark `done`. */
static void read_done(struct preparation *preparation, char *text)
{
    const char *word = strsep(&text, " ");
    long code = text_count(word);
    enum verdict verdict = code > 0 ? VERDICT_FAILED : VERDICT_INFRASTRUCTURE;

    for (enum verdict named = VERDICT_FAILED; verdict_is_bad(named); named++)
        if (text_same(word, verdict_word(named)))
            verdict = named;
    set_verdict(preparation, code == 0 ? VERDICT_PASSED : verdict, code, text);
}

static bool lacks_copy(const struct engine *engine, struct task *task)
{
    if (!task->job->workspace || task->preparation.copied)
        return false;
    AUTO_FREE char *copies = run_path(engine->run, RUN_COPIES);
    AUTO_FREE char *workspace = run_workspace(engine->run, task->job);
    dir_refresh(copies);
    task->preparation.copied = file_exists(workspace);
    return !task->preparation.copied;
}

static bool is_left_to_do(const struct engine *engine, struct task *task, enum supervisor_work work)
{
    if (task->preparation.verdict)
        return false;
    return work == WORK_COPY ? lacks_copy(engine, task) : has_script(task->job);
}

/* Starts a supervisor if there is none. Returns whether the work is under way. */
static bool keep_going(struct engine *engine, struct task *task, enum supervisor_work work)
{
    AUTO_FREE char *folder = attempt_prepare_folder(engine->run, task->index);
    struct supervisor_order order = {engine->run, task->index, work, engine->site->limits.prepares};
    struct error err;

    /* In this order, since a supervisor answers before it lets go. */
    bool alive = supervisor_is_alive(folder);
    AUTO_FREE char *done = mark_get(folder, PREPARE_DONE);
    show_log(engine, task, !done);
    if (done) {
        read_done(&task->preparation, done);
        explain_preparation(engine, task);
    }
    if (!is_left_to_do(engine, task, work))
        return false;
    if (alive)
        return true;
    engine->began_preparing = clock_now();
    if (supervisor_start(&order, &err) == 0)
        return true;
    set_verdict(&task->preparation, VERDICT_INFRASTRUCTURE, UNKNOWN, err.text);
    return false;
}

/* Moves that work on for the ready tasks, and returns whether any of it may be left. */
static bool move_on(struct engine *engine, const bool *ready, enum supervisor_work work)
{
    long room = MAX(SUPERVISORS_MAX, engine->site->limits.prepares);
    const struct task *previous = NULL;
    int signals = signals_count();
    long going = 0;

    EACH_TASK (task, engine) {
        struct task *first = ready[task->index] ? first_shard(engine, task) : NULL;

        if (!first || first == previous)
            continue;
        if (going == room || signals_count() != signals)
            return true;
        going += is_left_to_do(engine, first, work) && keep_going(engine, first, work);
        previous = first;
    }
    return going > 0;
}

void prepare_tasks(struct engine *engine, bool *ready)
{
    /* Every copy is taken before any of these jobs, or its `prepare`, can change the workspace. */
    bool copying = move_on(engine, ready, WORK_COPY);

    if (!copying)
        move_on(engine, ready, WORK_SCRIPT);
    EACH_TASK (task, engine) {
        task->preparation.wait = NULL;
        if (!ready[task->index])
            continue;
        const struct preparation *shared = &first_shard(engine, task)->preparation;
        if (verdict_is_bad(shared->verdict))
            task_abandon(engine, task, shared->verdict, shared->exit_code, shared->reason, NULL);
        else if (copying)
            task->preparation.wait = "the workspace is being copied";
        else if (!shared->verdict && has_script(task->job))
            task->preparation.wait =
                task->job->prepare ? "its 'prepare' has not ended" : "its image is being fetched";
        ready[task->index] = !verdict_is_bad(shared->verdict) && !task->preparation.wait;
    }
}

bool prepare_stop(struct engine *engine, struct task *task, enum verdict verdict,
                  const char *reason)
{
    struct task *first = first_shard(engine, task);

    if (first->preparation.verdict || (!task->job->workspace && !has_script(task->job)))
        return true;
    AUTO_FREE char *folder = attempt_prepare_folder(engine->run, task->index);
    AUTO_FREE char *done = mark_get(folder, PREPARE_DONE);
    if (!done)
        supervisor_set_verdict(folder, verdict, reason);
    if (supervisor_is_alive(folder) &&
        clock_now() - engine_moment(engine, folder, PREPARE_DONE) < STOP_PATIENCE)
        return false;
    if (!done)
        supervisor_kill_leftovers(folder);
    show_log(engine, first, false);
    set_verdict(&first->preparation, verdict, UNKNOWN, reason);
    return true;
}

bool engine_is_preparing(const struct engine *engine)
{
    EACH_TASK (task, engine)
        if (task->preparation.wait && task_is_waiting(task))
            return engine->began_preparing > 0;
    return false;
}
