/* A job's attempts, as the run's folder has them. */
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
#include "result/quotes.h"

double engine_moment(const struct engine *engine, const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);

    return file_time(path) + engine->file_clock;
}

double engine_since(const struct engine *engine, const char *folder, const char *name)
{
    mark_set(folder, name, "-");
    return engine_moment(engine, folder, name);
}

bool task_is_waiting(const struct task *task)
{
    return !attempt_is_live(&task->attempt) && task->result->state != STATE_FINISHED;
}

long task_queue_timeout(const struct engine *engine, const struct task *task)
{
    long of_run = engine->run->spec.queue_timeout;

    return of_run != UNKNOWN ? of_run : task->job->queue_timeout;
}

void task_clear(struct task *task)
{
    attempt_clear(&task->attempt);
    strv_clear(&task->avoid);
    retry_state_clear(&task->retries);
    free(task->needs.items);
    free(task->preparation.reason);
    cause_clear(&task->preparation.cause);
    shared_reports_clear(&task->reports);
}

static void begin_attempt(const struct engine *engine, struct task *task, long number)
{
    attempt_clear(&task->attempt);
    task->attempt.number = number;
    task->attempt.folder = attempt_folder(engine->run, task->index, number);
    records_init(&task->attempt.records, task->job->steps.count);
    shape_init(&slurm_job_shape, &task->attempt.slurm);
}

static bool read_records(struct attempt *attempt)
{
    AUTO_FREE char *path = path_join(attempt->folder, ATTEMPT_RECORDS);

    return records_read(&attempt->records, path);
}

void task_look(struct engine *engine, struct task *task, bool refresh)
{
    struct attempt *attempt = &task->attempt;
    const struct records *records = &attempt->records;

    /* Format 1 leaves it to the script to make the file of records. */
    if (refresh && (records->cut || (!attempt_has_started(attempt) && !records->exists)))
        dir_refresh(attempt->folder);
    bool changed = read_records(attempt);
    if (!attempt_has_started(attempt) && !isnan(records->started)) {
        attempt_enter(attempt, PHASE_RUNNING);
        dir_refresh(attempt->folder);
        attempt_set_id(attempt, attempt_claimant(attempt->folder));
    }
    if (!attempt->id) {
        attempt_set_id(attempt, mark_get(attempt->folder, ATTEMPT_QUEUED));
        changed |= attempt->id != NULL;
    }
    if (attempt_has_ended(attempt) || records->signal || records->requeued || records->cut)
        attempt_enter(attempt, PHASE_ENDING);
    if (changed)
        task_update_result(engine, task);
    if (changed || refresh)
        task_show_logs(engine, task, false);
}

static void apply_outcome(struct engine *engine, struct task *task, struct outcome *outcome)
{
    struct attempt *attempt = &task->attempt;

    if (attempt->intent.name)
        strv_push(&engine->past_names, attempt->intent.name);
    if (engine->hooks.log) {
        read_records(attempt);
        task_show_logs(engine, task, true);
    }
    task->unclear = outcome->next == NEXT_RESUBMIT ? task->unclear + 1 : 0;
    task->takes_any_node |= outcome->next == NEXT_ANY_NODE;
    if (outcome->bad_nodes)
        strv_push(&task->avoid, outcome->bad_nodes);
    if (outcome->next == NEXT_NOTHING) {
        outcome->job.state = STATE_FINISHED;
        outcome->job.verdict = outcome->job.verdict ? outcome->job.verdict : VERDICT_REFUSED;
        task_set_result(engine, task, &outcome->job);
        begin_attempt(engine, task, attempt->number);
        return;
    }
    if (outcome->next == NEXT_RETRY) {
        retry_count(task, outcome);
        task->signalled_in = outcome->signalled_in;
        task->waiting_since = 0;
        VEC_EACH (entry, &outcome->job.attempts)
            replace(&entry->folder, names_job_folder(task->job, task->past_attempts + 1));
        task_set_result(engine, task, &outcome->job);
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

    if (!attempt_is_live(attempt)) {
        attempt->submitted_at = engine_moment(engine, attempt->folder, ATTEMPT_INTENT);
        if (!isnan(attempt->submitted_at))
            attempt_enter(attempt, PHASE_SUBMITTING);
        shape_load(&intent_shape, &attempt->intent, intent, NULL);
    }
    if (attempt_is_live(attempt) && !task->waiting_since)
        task->waiting_since = attempt->submitted_at;
    int found = shape_load(&outcome_shape, &outcome, path, &err);
    if (found < 0 || (!found && attempt_is_live(attempt) && !attempt->intent.name)) {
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
    if (attempt_is_live(&task->attempt))
        task_look(engine, task, true);
}

void task_conclude(struct engine *engine, struct task *task, struct outcome *outcome)
{
    const char *folder = task->attempt.folder;
    AUTO_FREE char *path = path_join(folder, ATTEMPT_OUTCOME);
    AUTO_FREE char *script = path_join(folder, ATTEMPT_SCRIPT);

    quotes_mask(&outcome->job, &engine->run->spec.masked);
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
    const struct task *first = &engine->tasks[attempt_first_shard(engine->run, task->index)];
    if (first->preparation.verdict == verdict && first->preparation.cause.text)
        shape_copy(&cause_shape, &outcome.job.cause, &first->preparation.cause);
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
    AUTO_FREE char *text =
        attempt->since[PHASE_STOPPING] ? NULL : mark_get(attempt->folder, ATTEMPT_STOP);

    if (text && parse_stop(&attempt->stop, text))
        attempt_enter(attempt, PHASE_STOPPING);
}

void task_stop(struct task *task, enum verdict verdict, bool retry, const char *reason)
{
    struct attempt *attempt = &task->attempt;

    if (attempt_phase(attempt) == PHASE_STOPPING)
        return;
    AUTO_FREE char *text =
        xasprintf("%s %s %s", verdict_word(verdict), retry ? "retry" : "final", reason);
    mark_set(attempt->folder, ATTEMPT_STOP, text);
    attempt_forbid_start(attempt->folder);
    task_read_stop(task);
    if (attempt_phase(attempt) != PHASE_STOPPING && parse_stop(&attempt->stop, text))
        attempt_enter(attempt, PHASE_STOPPING);
}

void task_cancel(struct engine *engine, struct task *task, enum verdict verdict, const char *reason,
                 bool even_if_ended)
{
    const struct attempt *attempt = &task->attempt;

    if (task_is_waiting(task))
        task_load(engine, task);
    if (task_is_waiting(task) && prepare_stop(engine, task, verdict, reason))
        task_abandon(engine, task, verdict, verdict_exit_code(verdict), reason, NULL);
    else if (attempt_is_live(attempt) && (even_if_ended || !attempt_has_ended(attempt)))
        task_stop(task, verdict, false, reason);
}
