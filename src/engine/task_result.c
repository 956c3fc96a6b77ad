/* A job's entry in the result, from its attempts. */
#include <math.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"
#include "engine/internal.h"
#include "engine/names.h"
#include "plan/resources.h"
#include "slurm/reason.h"
#include "store/workspace.h"

static double to_milliseconds(double seconds)
{
    return isnan(seconds) ? NAN : round(fmax(seconds, 0) * 1000) / 1000;
}

static void fill_steps(const struct task *task, struct job_result *result)
{
    const struct records *records = &task->attempt.records;

    for (size_t i = 0; i < records->steps.count; i++) {
        const struct step *step = &task->job->steps.items[i];
        const struct step_record *record = &records->steps.items[i];
        struct step_result *shown = shape_push(&step_result_shape, &result->steps);

        shown->name = xstrdup(step->name);
        shown->exit_code = record->exit_code;
        shown->started = to_milliseconds(record->started - records->started);
        shown->seconds = to_milliseconds(record->ended - record->started);
        if (record->exit_code == UNKNOWN || record->interrupted)
            continue;
        shown->reason = step_failure(step, record);
        shown->verdict = step_verdict(record);
    }
}

static void fill_times(const struct engine *engine, const struct task *task,
                       struct job_result *result)
{
    const struct attempt *attempt = &task->attempt;
    const struct slurm_job *slurm = &attempt->slurm;
    double submitted = attempt->submitted_at;

    if (isnan(attempt->records.started)) {
        result->queue_seconds = to_milliseconds(clock_now() - submitted);
        return;
    }
    double started = engine_moment(engine, attempt->folder, ATTEMPT_CLAIM);
    result->queue_seconds = to_milliseconds(started - submitted);
    result->run_seconds = to_milliseconds(attempt->records.ended - attempt->records.started);
    if (isnan(result->run_seconds) && slurm_is_over(slurm) && slurm->start_time != UNKNOWN)
        result->run_seconds = to_milliseconds((double)(slurm->end_time - slurm->start_time));
    if (isnan(result->run_seconds)) /* a lost job ran at least until its last record */
        result->run_seconds =
            to_milliseconds((attempt->answered_at && !slurm->state
                                 ? engine_moment(engine, attempt->folder, ATTEMPT_RECORDS)
                                 : clock_now()) -
                            started);
    result->gpu_seconds =
        to_milliseconds(result->run_seconds * (double)result->gpus / (task->job->partner ? 2 : 1));
}

void task_fill_result(const struct engine *engine, const struct task *task,
                      struct job_result *result)
{
    const struct attempt *attempt = &task->attempt;
    const struct slurm_job *slurm = &attempt->slurm;
    const struct job *job = task->job;

    shape_init(&job_result_shape, result);
    result->name = xstrdup(job->name);
    result->base = xstrdup(job->base);
    result->group = xstrdup(job->group);
    result->variant = xstrdup(job->variant);
    result->target = xstrdup(job->target);
    result->workspace = run_workspace(engine->run, job);
    if (job->cache.paths.count)
        workspace_start(engine->run, job, &result->cache);
    result->side = job->side;
    result->allow_failure = job->allow_failure;
    result->gpus = slurm->gpus > 0 ? slurm->gpus : MAX(job_gpus(job), attempt->records.gpus);
    result->gpu_seconds = 0;
    fill_steps(task, result);
    if (!attempt->id)
        return;
    result->state = isnan(attempt->records.started) ? STATE_QUEUED : STATE_RUNNING;
    result->slurm.id = xstrdup(attempt->id);
    if (!text_same(attempt->cluster, CLUSTER_LOCAL))
        result->slurm.cluster = xstrdup(attempt->cluster);
    result->slurm.state = xstrdup(slurm->state);
    result->slurm.nodes = xstrdup(text_or(attempt->records.nodes, slurm->nodes));
    result->slurm.partition =
        xstrdup(text_or(slurm->partition, strmap_get(&job->slurm, "partition")));
    fill_times(engine, task, result);

    struct attempt_result *entry = shape_push(&attempt_result_shape, &result->attempts);
    entry->slurm_id = xstrdup(attempt->id);
    entry->nodes = xstrdup(result->slurm.nodes);
    entry->submitted =
        to_milliseconds(attempt->submitted_at - engine->file_clock - engine->created);
    entry->queue_seconds = result->queue_seconds;
    entry->run_seconds = result->run_seconds;
    entry->folder = names_job_folder(job, 0);
}

void task_set_result(struct engine *engine, struct task *task, struct job_result *latest)
{
    struct job_result merged = *latest;

    merged.attempts.items = NULL;
    merged.attempts.count = 0;
    for (size_t i = 0; i < task->past_attempts; i++)
        shape_copy(&attempt_result_shape, VEC_PUSH(&merged.attempts),
                   &task->result->attempts.items[i]);
    VEC_EACH (entry, &latest->attempts)
        *VEC_PUSH(&merged.attempts) = *entry;
    merged.gpu_seconds = fmax(merged.gpu_seconds, 0) + task->past_gpu_seconds;
    free(latest->attempts.items);
    shape_init(&job_result_shape, latest);
    job_result_clear(task->result);
    *task->result = merged;
    engine->version++;
}

void task_update_result(struct engine *engine, struct task *task)
{
    const struct slurm_job *slurm = &task->attempt.slurm;
    struct job_result now;

    task_fill_result(engine, task, &now);
    if (now.state == STATE_QUEUED && text_same(slurm->state, "PENDING")) {
        now.reason = slurm->reason ? reason_explain(slurm->reason) : NULL;
        if (slurm->start_time > 0)
            now.estimated_start = clock_format((double)slurm->start_time);
    }
    task_set_result(engine, task, &now);
}
