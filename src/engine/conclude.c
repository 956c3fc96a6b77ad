/* When an attempt is over, and what its evidence says. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"
#include "base/text.h"
#include "checks/checks.h"
#include "checks/gpu.h"
#include "engine/baseline.h"
#include "engine/internal.h"
#include "plan/resources.h"
#include "slurm/reason.h"
#include "store/nodes.h"

/* Seconds that a job gets to finish its logs: when we ended it, and when Slurm did. */
static const double STOP_GRACE = 2.5;
static const double KILL_GRACE = 45;

static void stop_pending(struct engine *engine, struct task *task)
{
    const struct attempt *attempt = &task->attempt;
    const char *word = text_same(attempt->slurm.state, "PENDING") ? attempt->slurm.reason : NULL;
    long limit = engine->run->spec.queue_timeout;
    /* With several partitions, the reason is that of one alone. */
    bool hopeless =
        word && reason_is_permanent(word) && !strchr(text_or(attempt->slurm.partition, ""), ',');
    bool broken = word && reason_is_launch_failure(word);
    bool late = limit != UNKNOWN && clock_now() - task->waiting_since > (double)limit;

    if ((!hopeless && !broken && !late) || !attempt_forbid_start(attempt->folder))
        return;
    AUTO_FREE char *why = reason_explain(word);
    AUTO_FREE char *reason =
        hopeless ? xasprintf("Slurm could never start the job: %s", why)
        : broken ? xasprintf("Slurm could not launch the job: %s", why)
                 : xasprintf("the job did not start within the queue time-out of %s%s%s",
                             duration_text((double)limit).text, word ? ": " : "", word ? why : "");
    task_stop(task, hopeless ? VERDICT_REFUSED : VERDICT_INFRASTRUCTURE, broken, reason);
}

/* A job that is running is left alone until it cannot be any more. */
static bool has_lost_contact(const struct engine *engine, const struct task *task)
{
    const struct attempt *attempt = &task->attempt;
    double patience = (double)engine->site->controller_timeout;

    if (!engine->unreachable_since || clock_now() - engine->unreachable_since < patience ||
        slurm_is_over(&attempt->slurm))
        return false;
    if (!attempt->started_at || attempt->changed_at)
        return engine->asked_at > attempt->changed_at;
    long limit = job_time_limit(task->job);
    return limit != UNKNOWN && clock_now() - engine_moment(engine, attempt->folder, ATTEMPT_CLAIM) >
                                   (double)limit + patience;
}

static void stop_if_hopeless(struct engine *engine, struct task *task)
{
    const struct attempt *attempt = &task->attempt;

    if (has_lost_contact(engine, task)) {
        AUTO_FREE char *reason =
            xasprintf("Slurm's controller has not answered for %s",
                      duration_text(clock_now() - engine->unreachable_since).text);

        task_stop(task, VERDICT_INFRASTRUCTURE, false, reason);
    } else if (!attempt->started_at && !attempt->changed_at) {
        stop_pending(engine, task);
    } else if (attempt->records.requeued ||
               (attempt->answered_at > attempt->started_at && attempt->started_at &&
                text_same(attempt->slurm.state, "PENDING"))) {
        task_stop(task, VERDICT_INFRASTRUCTURE, true, "Slurm interrupted the job and requeued it");
    }
}

static const char *missing_file(const struct attempt *attempt)
{
    AUTO_FREE char *steps = path_join(attempt->folder, ATTEMPT_STEPS);

    VEC_EACH (file, &attempt->records.files) {
        AUTO_FREE char *path = path_join(steps, file->name);

        if (file_size(path) < file->size) {
            dir_refresh(steps);
            return file->name;
        }
    }
    return NULL;
}

/* That is all that a job's record shows of a failed prolog; the node says the rest. */
static bool was_cancelled_at_launch(const struct attempt *attempt)
{
    return !attempt->started_at && !attempt->stopped_at && attempt->slurm.nodes &&
           text_same(attempt->slurm.state, "CANCELLED");
}

static bool is_over(struct engine *engine, struct task *task)
{
    struct attempt *attempt = &task->attempt;
    const struct slurm_job *slurm = &attempt->slurm;
    bool gone = slurm->state ? slurm_is_over(slurm) : attempt->id && attempt->answered_at;
    bool ended = !isnan(attempt->records.ended);
    double delay = (double)engine->run->spec.file_delay;

    if (attempt->stopped_at)
        return attempt->cancel_sent &&
               ((gone && (ended || !slurm->completing)) || engine->unreachable_since ||
                clock_now() - attempt->stopped_at > STOP_GRACE);
    if (!gone)
        return false;
    if (ended ? !missing_file(attempt)
              : !attempt->started_at && attempt_forbid_start(attempt->folder) &&
                    !was_cancelled_at_launch(attempt))
        return true;

    double waited = clock_now() -
                    fmin(engine_since(engine, attempt->folder, ATTEMPT_OVER), attempt->changed_at);
    if (slurm->completing && !ended)
        return waited > KILL_GRACE;
    /* Where Slurm's word decides, or the script was killed, late files could only add detail. */
    if (slurm->state && (!slurm_ran_out(slurm) || slurm->signal > 0))
        return waited > fmin(delay, STOP_GRACE) || attempt->records.signal;
    return waited > delay;
}

static void list_copies(const struct attempt *attempt, size_t number, const char *kind,
                        struct strv *paths)
{
    AUTO_FREE char *prefix = xasprintf("%zu%s", number, kind);

    VEC_EACH (file, &attempt->records.files)
        if (text_starts(file->name, prefix))
            strv_push_owned(paths, attempt_announced_path(attempt->folder, file->name));
}

/* Returns what did not hold, or NULL. */
static char *check_step(const struct engine *engine, const struct task *task, size_t index,
                        struct job_result *job, FILE *tests)
{
    const struct attempt *attempt = &task->attempt;
    const struct step *step = &task->job->steps.items[index];
    AUTO_FREE char *log = attempt_step_path(attempt->folder, index, STEP_LOG);
    AUTO_FREE char *samples = attempt_step_path(attempt->folder, index, STEP_GPU_SAMPLES);
    AUTO_FREE char *kept = attempt_step_path(attempt->folder, index, STEP_VARIABLES);
    AUTO_FREE char *workspace = run_workspace(engine->run, task->job);
    AUTO_FREE struct strv *files = xcalloc(step->metrics.count, sizeof(*files));
    AUTO(strmap) struct strmap variables = {0};
    AUTO(job_result) struct job_result scratch;
    struct evidence evidence = {log, {0}, files, &variables, samples, workspace};

    shape_init(&job_result_shape, &scratch);
    records_variables(kept, &variables);
    list_copies(attempt, index + 1, STEP_JUNIT, &evidence.junit);
    for (size_t i = 0; i < step->metrics.count; i++) {
        AUTO_FREE char *kind = xasprintf(STEP_METRIC "%zu.", i);

        list_copies(attempt, index + 1, kind, &files[i]);
    }
    /* A further round must hold too, but its tests are counted once. */
    char *unmet = step_check(step, &evidence, &job->steps.items[index],
                             step->repeat ? &scratch : job, step->repeat ? NULL : tests);
    strv_clear(&evidence.junit);
    for (size_t i = 0; i < step->metrics.count; i++)
        strv_clear(&files[i]);
    return unmet;
}

static void fail_step(struct step_result *step, const char *unmet, char **first)
{
    if (!unmet || step->verdict != VERDICT_PASSED)
        return;
    step->verdict = VERDICT_FAILED;
    step->reason = xstrdup(unmet);
    if (!*first)
        *first = xasprintf("step '%s': %s", step->name, unmet);
}

static bool has_junit(const struct job *job)
{
    VEC_EACH (step, &job->steps)
        if (step->junit.count)
            return true;
    return false;
}

static char *check_steps(const struct engine *engine, const struct task *task,
                         struct job_result *job)
{
    AUTO_FREE char *path = path_join(task->attempt.folder, ATTEMPT_TESTS);
    AUTO_FREE char *nodes = path_join(task->attempt.folder, ATTEMPT_NODES);
    AUTO(draft) struct draft draft = {0};
    FILE *tests = NULL;
    char *first = NULL;

    if (job_gpus(task->job) > 0)
        gpu_inventory_read(nodes, job);
    if (has_junit(task->job) && draft_open(&draft, path, 0600, NULL) == 0)
        tests = fdopen(dup(draft.fd), "w");
    for (size_t i = 0; i < job->steps.count; i++) {
        if (isnan(job->steps.items[i].started))
            continue;
        AUTO_FREE char *unmet = check_step(engine, task, i, job, tests);
        fail_step(&job->steps.items[i], unmet, &first);
    }
    if (tests && fclose(tests) == 0)
        draft_replace(&draft, NULL);

    baseline_apply(engine->run, job);
    VEC_EACH (step, &job->steps) {
        AUTO_FREE char *regression = baseline_regression(job, step);

        fail_step(step, regression, &first);
    }
    return first;
}

/* A step that died because its job was taken away has not failed. */
static void clear_interrupted_step(struct job_result *job)
{
    struct step_result *last = NULL;

    VEC_EACH (step, &job->steps)
        if (!isnan(step->started))
            last = step;
    if (last && last->verdict == VERDICT_FAILED && job->verdict != VERDICT_FAILED) {
        last->verdict = VERDICT_NONE;
        replace(&last->reason, NULL);
    }
}

static void choose_next(struct engine *engine, struct task *task, const struct decision *decision,
                        struct outcome *outcome)
{
    const struct attempt *attempt = &task->attempt;

    if (decision->node_at_fault) {
        outcome->bad_nodes =
            xstrdup(text_or(attempt->records.faulty_node,
                            text_or(attempt->slurm.failed_node, outcome->job.slurm.nodes)));
        if (outcome->bad_nodes && (attempt->started_at || !slurm_ran_out(&attempt->slurm)))
            nodes_note_failure(engine->run, task->job, outcome->bad_nodes);
    }
    if (decision->verdict == VERDICT_REFUSED && attempt->intent.avoids) {
        outcome->next = NEXT_ANY_NODE;
    } else if (decision->retry && task->retries < task->job->infra_retries &&
               !engine->cancelled_at) {
        outcome->next = NEXT_RETRY;
        notify(&engine->hooks.notifier, "job '%s': %s%s%s%s; trying again (%ld of %ld)",
               task->job->name, decision->reason, outcome->bad_nodes ? " (on " : "",
               text_or(outcome->bad_nodes, ""), outcome->bad_nodes ? ")" : "", task->retries + 1,
               task->job->infra_retries);
    }
}

static void conclude(struct engine *engine, struct task *task)
{
    struct attempt *attempt = &task->attempt;
    AUTO(outcome) struct outcome outcome = {0};
    struct job_result *job = &outcome.job;
    AUTO_FREE char *folder = xstrdup(attempt->folder);
    bool may_still_run = attempt->started_at && isnan(attempt->records.ended);

    task_fill_result(engine, task, job);
    AUTO_FREE char *unmet = attempt->started_at ? check_steps(engine, task, job) : NULL;
    struct decision decision = verdict_decide(&(struct verdict_facts){
        .job = task->job,
        .stop = attempt->stop,
        .slurm = attempt->slurm.state ? &attempt->slurm : NULL,
        .records = &attempt->records,
        .prolog_failed = was_cancelled_at_launch(attempt) &&
                         cluster_prolog_failed(engine->cluster, attempt->slurm.nodes),
        .missing_file = missing_file(attempt),
        .unmet = unmet,
    });
    job->verdict = decision.verdict;
    job->exit_code = decision.exit_code;
    job->reason = decision.reason;
    clear_interrupted_step(job);
    VEC_EACH (entry, &job->attempts) {
        entry->verdict = job->verdict;
        entry->reason = xstrdup(job->reason);
    }
    choose_next(engine, task, &decision, &outcome);
    engine->busy_until = 0; /* it has made room under a submit limit */
    task_conclude(engine, task, &outcome);
    if (may_still_run)
        mark_set(folder, ATTEMPT_STOP, ATTEMPT_OVER);
}

void conclude_if_over(struct engine *engine, struct task *task)
{
    struct attempt *attempt = &task->attempt;

    if (!attempt->stopped_at)
        stop_if_hopeless(engine, task);
    if (!is_over(engine, task))
        return;
    /* Slurm's answer is newer than our last look, and another process may have ended the job. */
    task_look(engine, task, true);
    task_read_stop(task);
    conclude(engine, task);
}
