/* Telling the watcher which of an attempt's logs have begun, and which are complete. */
#include <math.h>
#include <string.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "engine/internal.h"

static void show_log(const struct engine *engine, const struct task *task, size_t step, bool open)
{
    const struct job *job = task->job;
    bool own = step == job->steps.count;
    AUTO_FREE char *path = own ? path_join(task->attempt.folder, ATTEMPT_SLURM_LOG)
                               : attempt_step_path(task->attempt.folder, step, STEP_LOG);

    if (engine->hooks.log && (!own || file_size(path) > 0))
        engine->hooks.log(engine->hooks.context, task->index,
                          own ? NULL : job->steps.items[step].name, path, open);
}

static bool has_log_arrived(const struct attempt *attempt, size_t step)
{
    AUTO_FREE char *path = attempt_step_path(attempt->folder, step, STEP_LOG);

    VEC_EACH (file, &attempt->records.files)
        if (text_same(file->name, basename(path)))
            return file_size(path) >= file->size;
    return false;
}

void task_show_logs(const struct engine *engine, struct task *task, bool over)
{
    struct attempt *attempt = &task->attempt;
    size_t steps = attempt->records.steps.count;

    if (!engine->hooks.log)
        return;
    for (size_t i = attempt->logs_closed; i < steps; i++) {
        const struct step_record *step = &attempt->records.steps.items[i];

        if (isnan(step->started))
            continue;
        if (attempt->logs_opened <= i)
            show_log(engine, task, i, true);
        attempt->logs_opened = i + 1;
        if (!over && (step->exit_code == UNKNOWN || !has_log_arrived(attempt, i)))
            return;
        show_log(engine, task, i, false);
        attempt->logs_closed = i + 1;
    }
    if (over)
        show_log(engine, task, steps, false);
}
