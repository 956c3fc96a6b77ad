#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"
#include "base/text.h"
#include "engine/internal.h"
#include "engine/names.h"
#include "plan/resources.h"
#include "slurm/reason.h"

static double written(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);

    return file_time(path);
}

double engine_moment(const struct engine *engine, const char *folder, const char *name)
{
    return written(folder, name) + engine->file_clock;
}

double engine_since(const struct engine *engine, const char *folder, const char *name)
{
    mark_set(folder, name, "-");
    return engine_moment(engine, folder, name);
}

bool task_is_waiting(const struct task *task)
{
    return !task->attempt.live && task->result->state != STATE_FINISHED;
}

static void attempt_clear(struct attempt *attempt)
{
    free(attempt->folder);
    free(attempt->id);
    free(attempt->complaint);
    free(attempt->stop.reason);
    shape_clear(&intent_shape, &attempt->intent);
    records_clear(&attempt->records);
    slurm_job_clear(&attempt->slurm);
    *attempt = (struct attempt){0};
}

void task_clear(struct task *task)
{
    attempt_clear(&task->attempt);
    strv_clear(&task->avoid);
}

static void begin_attempt(const struct engine *engine, struct task *task, long number)
{
    attempt_clear(&task->attempt);
    task->attempt.number = number;
    task->attempt.folder = attempt_folder(engine->run, task->index, number);
    records_init(&task->attempt.records, task->job->steps.count);
    shape_init(&slurm_job_shape, &task->attempt.slurm);
}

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
        shown->verdict = record->timed_out ? VERDICT_TIMEOUT
                         : shown->reason   ? VERDICT_FAILED
                                           : VERDICT_PASSED;
    }
}

static void fill_times(const struct engine *engine, const struct task *task,
                       struct job_result *result)
{
    const struct attempt *attempt = &task->attempt;
    const struct slurm_job *slurm = &attempt->slurm;
    double submitted = engine_moment(engine, attempt->folder, ATTEMPT_INTENT);
    double started = engine_moment(engine, attempt->folder, ATTEMPT_CLAIM);

    if (isnan(attempt->records.started)) {
        result->queue_seconds = to_milliseconds(clock_now() - submitted);
        return;
    }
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
    result->side = job->side;
    result->allow_failure = job->allow_failure;
    result->gpus = slurm->gpus > 0 ? slurm->gpus : job_gpus(job);
    result->gpu_seconds = 0;
    fill_steps(task, result);
    if (!attempt->id)
        return;
    result->state = isnan(attempt->records.started) ? STATE_QUEUED : STATE_RUNNING;
    result->slurm.id = xstrdup(attempt->id);
    result->slurm.state = xstrdup(slurm->state);
    result->slurm.nodes = xstrdup(text_or(attempt->records.nodes, slurm->nodes));
    result->slurm.partition =
        xstrdup(text_or(slurm->partition, strmap_get(&job->slurm, "partition")));
    fill_times(engine, task, result);

    struct attempt_result *entry = shape_push(&attempt_result_shape, &result->attempts);
    entry->slurm_id = xstrdup(attempt->id);
    entry->nodes = xstrdup(result->slurm.nodes);
    entry->submitted = to_milliseconds(written(attempt->folder, ATTEMPT_INTENT) - engine->created);
    entry->queue_seconds = result->queue_seconds;
    entry->run_seconds = result->run_seconds;
    entry->folder = names_job_folder(job, 0);
}

/* Takes `latest` as the task's result, with the attempts before it. */
static void set_result(struct engine *engine, struct task *task, struct job_result *latest)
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
    set_result(engine, task, &now);
}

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

static void show_logs(const struct engine *engine, struct task *task, bool over)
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

static bool read_records(struct attempt *attempt)
{
    AUTO_FREE char *path = path_join(attempt->folder, ATTEMPT_RECORDS);

    return records_read(&attempt->records, path);
}

void task_identify(struct task *task, char *id)
{
    struct attempt *attempt = &task->attempt;

    if (!id)
        return;
    if (!text_same(id, attempt->id)) {
        slurm_job_clear(&attempt->slurm);
        attempt->answered_at = attempt->changed_at = 0;
    }
    replace(&attempt->id, id);
}

void task_look(struct engine *engine, struct task *task, bool refresh)
{
    struct attempt *attempt = &task->attempt;
    const struct records *records = &attempt->records;

    if (refresh && !attempt->started_at)
        dir_refresh(attempt->folder);
    bool changed = read_records(attempt);
    if (!attempt->started_at && !isnan(records->started)) {
        attempt->started_at = clock_now();
        task_identify(task, attempt_claimant(attempt->folder));
    }
    if (!attempt->id) {
        task_identify(task, mark_get(attempt->folder, ATTEMPT_QUEUED));
        changed |= attempt->id != NULL;
    }
    if (!attempt->changed_at && (!isnan(records->ended) || records->signal || records->requeued))
        attempt->changed_at = clock_now();
    if (changed)
        task_update_result(engine, task);
    if (changed || refresh)
        show_logs(engine, task, false);
}

static void apply_outcome(struct engine *engine, struct task *task, struct outcome *outcome)
{
    struct attempt *attempt = &task->attempt;

    if (attempt->intent.name)
        strv_push(&engine->past_names, attempt->intent.name);
    if (engine->hooks.log) {
        read_records(attempt);
        show_logs(engine, task, true);
    }
    task->unclear = outcome->next == NEXT_RESUBMIT ? task->unclear + 1 : 0;
    task->takes_any_node |= outcome->next == NEXT_ANY_NODE;
    if (outcome->bad_nodes)
        strv_push(&task->avoid, outcome->bad_nodes);
    if (outcome->next == NEXT_NOTHING) {
        outcome->job.state = STATE_FINISHED;
        outcome->job.verdict = outcome->job.verdict ? outcome->job.verdict : VERDICT_REFUSED;
        set_result(engine, task, &outcome->job);
        begin_attempt(engine, task, attempt->number);
        return;
    }
    if (outcome->next == NEXT_RETRY) {
        task->retries++;
        task->waiting_since = 0;
        VEC_EACH (entry, &outcome->job.attempts)
            replace(&entry->folder, names_job_folder(task->job, task->past_attempts + 1));
        set_result(engine, task, &outcome->job);
        task->past_attempts = task->result->attempts.count;
        task->past_gpu_seconds = task->result->gpu_seconds;
    }
    begin_attempt(engine, task, attempt->number + 1);
    task_update_result(engine, task);
}

/* Returns whether the attempt has an outcome, which is then applied. */
static bool load_attempt(struct engine *engine, struct task *task)
{
    struct attempt *attempt = &task->attempt;
    AUTO_FREE char *intent = path_join(attempt->folder, ATTEMPT_INTENT);
    AUTO_FREE char *path = path_join(attempt->folder, ATTEMPT_OUTCOME);
    AUTO(outcome) struct outcome outcome = {0};
    struct error err;

    if (!attempt->live) {
        attempt->live = file_exists(intent);
        shape_load(&intent_shape, &attempt->intent, intent, NULL);
    }
    if (attempt->live && !task->waiting_since)
        task->waiting_since = engine_moment(engine, attempt->folder, ATTEMPT_INTENT);
    int found = shape_load(&outcome_shape, &outcome, path, &err);
    if (found < 0 || (!found && attempt->live && !attempt->intent.name)) {
        shape_clear(&outcome_shape, &outcome);
        task_fill_result(engine, task, &outcome.job);
        outcome.job.verdict = VERDICT_INFRASTRUCTURE;
        outcome.job.exit_code = EXIT_INFRASTRUCTURE;
        outcome.job.reason = xasprintf("the state in '%s' cannot be read", attempt->folder);
        found = 1;
    }
    if (found)
        apply_outcome(engine, task, &outcome);
    return found;
}

void task_load(struct engine *engine, struct task *task)
{
    if (!task->attempt.number) {
        begin_attempt(engine, task, 1);
        task_update_result(engine, task);
    }
    while (task->result->state != STATE_FINISHED && load_attempt(engine, task))
        continue;
    if (task->attempt.live)
        task_look(engine, task, true);
}

void task_conclude(struct engine *engine, struct task *task, struct outcome *outcome)
{
    const char *folder = task->attempt.folder;
    AUTO_FREE char *path = path_join(folder, ATTEMPT_OUTCOME);
    AUTO_FREE char *script = path_join(folder, ATTEMPT_SCRIPT);

    if (outcome->next > NEXT_RETRY)
        unlink(script);
    /* On a full disk the outcome lives in this process alone, which is better than none. */
    if (shape_claim(&outcome_shape, outcome, path, NULL) != 0)
        apply_outcome(engine, task, outcome);
    else
        dir_refresh(folder);
    task_load(engine, task);
}

void task_abandon(struct engine *engine, struct task *task, enum verdict verdict, int exit_code,
                  const char *reason, const char *blocked_by)
{
    AUTO(outcome) struct outcome outcome = {0};

    /* Another process may have submitted it meanwhile. */
    dir_make(task->attempt.folder, 0700, NULL);
    attempt_forbid_start(task->attempt.folder);
    AUTO_FREE char *holder = attempt_claimant(task->attempt.folder);
    if (holder) {
        task_load(engine, task);
        return;
    }
    task_fill_result(engine, task, &outcome.job);
    outcome.job.verdict = verdict;
    outcome.job.exit_code = exit_code;
    outcome.job.reason = xstrdup(reason);
    outcome.job.blocked_by = xstrdup(blocked_by);
    task_conclude(engine, task, &outcome);
}

/* The mark reads "VERDICT retry|final REASON". */
static bool parse_stop(struct stop *stop, char *text)
{
    const char *word = strsep(&text, " ");
    const char *next = strsep(&text, " ");

    for (enum verdict verdict = VERDICT_REFUSED; text && verdict_is_bad(verdict); verdict++)
        if (text_same(word, verdict_word(verdict)))
            *stop = (struct stop){verdict, text_same(next, "retry"), xstrdup(text)};
    return stop->verdict;
}

void task_read_stop(struct task *task)
{
    struct attempt *attempt = &task->attempt;
    AUTO_FREE char *text = attempt->stopped_at ? NULL : mark_get(attempt->folder, ATTEMPT_STOP);

    if (text && parse_stop(&attempt->stop, text))
        attempt->stopped_at = clock_now();
}

void task_stop(struct task *task, enum verdict verdict, bool retry, const char *reason)
{
    struct attempt *attempt = &task->attempt;

    if (attempt->stopped_at)
        return;
    AUTO_FREE char *text =
        xasprintf("%s %s %s", verdict_word(verdict), retry ? "retry" : "final", reason);
    mark_set(attempt->folder, ATTEMPT_STOP, text);
    attempt_forbid_start(attempt->folder);
    task_read_stop(task);
    if (!attempt->stopped_at && parse_stop(&attempt->stop, text))
        attempt->stopped_at = clock_now();
}
