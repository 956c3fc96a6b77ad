#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "engine/artifacts.h"
#include "engine/cache_end.h"
#include "engine/compare.h"
#include "engine/internal.h"
#include "engine/run_archive.h"
#include "engine/tidy.h"
#include "result/run_verdict.h"
#include "store/history.h"
#include "store/reserve.h"
#include "store/run_environment.h"
#include "store/workspace_changes.h"

bool finish_load(struct engine *engine)
{
    AUTO(result) struct result stored = {0};

    if (run_result(engine->run, &stored, NULL) <= 0 || stored.jobs.count != engine->count)
        return false;
    result_clear(&engine->result);
    engine->result = stored;
    stored = (struct result){0};
    EACH_TASK (task, engine)
        task->result = &engine->result.jobs.items[task->index];
    engine->finished = true;
    engine->version++;
    return true;
}

/* Taken from the files, so that every process that finishes the run writes the same. */
static double end_time(const struct engine *engine)
{
    double last = engine->created;

    EACH_TASK (task, engine)
        last = fmax(last, engine_moment(engine, task->attempt.folder, ATTEMPT_OUTCOME) -
                              engine->file_clock);
    return run_id_time(engine->run->id) + fmax(last - engine->created, 0);
}

/* NFS may show a job's copy of its artifacts late. A cancel does not wait for it. */
static bool awaits_artifacts(const struct engine *engine)
{
    EACH_TASK (task, engine) {
        const char *folder = task->attempt.folder;

        if (task->job->artifacts.count && !engine->cancelled_at &&
            clock_now() - engine_moment(engine, folder, ATTEMPT_OUTCOME) <
                (double)engine->run->spec.file_delay &&
            artifacts_are_late(engine->run, folder))
            return true;
    }
    return false;
}

void finish_run(struct engine *engine)
{
    const struct run *run = engine->run;
    struct result *result = &engine->result;
    AUTO_FREE char *path = run_path(run, RUN_RESULT);
    AUTO_FREE char *archive = run_archive_path(run);
    AUTO_FREE char *shell_of = run_shell_of(run);
    struct error err;

    if (finish_load(engine))
        return;
    run_environment_remove(run);
    if (!file_exists(archive) && awaits_artifacts(engine))
        return;
    result_conclude(result);
    if (!engine->count && run->spec.skip_reason)
        replace(&result->reason, xstrdup(run->spec.skip_reason));
    if (result->comparison.base)
        compare_conclude(run, result);
    result->finished = clock_format(end_time(engine));
    result->archive = shell_of ? NULL : STEAL(archive);
    if (result->archive && !file_exists(result->archive) &&
        run_archive_write(run, result, &engine->hooks, &err) < 0) {
        notify(&engine->hooks.notifier, "no archive: %s; the logs stay in '%s'", err.text,
               run->folder);
        replace(&result->archive, NULL);
    }
    artifacts_remove_copies(run);
    cache_end(run, result);
    reserve_release(run);
    workspace_note_names(run);

    AUTO_FREE char *text = result_format(result);
    if (history_add(&run->store, result, &err) < 0)
        notify(&engine->hooks.notifier, "the run is missing from the history: %s", err.text);
    if (file_claim(path, text, &err) < 0)
        notify(&engine->hooks.notifier, "the result is not stored: %s", err.text);
    tidy_start(run, engine->site);
    engine->finished = true;
    engine->version++;
}
