/* When an attempt is over, and what its evidence says. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"
#include "base/text.h"
#include "engine/fault_signs.h"
#include "engine/internal.h"
#include "engine/slurm_messages.h"
#include "plan/resources.h"
#include "slurm/allocation.h"
#include "slurm/reason.h"
#include "store/nodes.h"

static void stop_pending(struct engine *engine, struct task *task)
{
    const struct attempt *attempt = &task->attempt;
    const char *word = text_same(attempt->slurm.state, "PENDING") ? attempt->slurm.reason : NULL;
    long limit = task_queue_timeout(engine, task);
    /* With several partitions, the reason is that of one alone. */
    bool spent = attempt->seen_spent > 1;
    bool hopeless = word && (spent || reason_is_permanent(word)) &&
                    !strchr(text_or(attempt->slurm.partition, ""), ',');
    bool broken = word && reason_is_launch_failure(word);
    bool late = limit != UNKNOWN && clock_now() - task->waiting_since > (double)limit;

    if ((!hopeless && !broken && !late) || !attempt_forbid_start(attempt->folder))
        return;
    AUTO_FREE char *why = reason_explain(word);
    if (spent)
        replace(&why, allocation_explain(why));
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
        slurm_is_over(&attempt->slurm) || attempt->answered_at == engine->asked_at)
        return false;
    if (attempt_phase(attempt) != PHASE_RUNNING)
        return engine->asked_at > attempt->since[PHASE_ENDING];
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
    } else if (attempt_phase(attempt) <= PHASE_QUEUED) {
        stop_pending(engine, task);
    } else if (attempt->records.requeued || (attempt_has_started(attempt) &&
                                             attempt->answered_at > attempt->since[PHASE_RUNNING] &&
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

static bool is_complete(const struct attempt *attempt)
{
    if (attempt_has_ended(attempt))
        return !missing_file(attempt);
    return !attempt_has_started(attempt) && attempt_forbid_start(attempt->folder) &&
           !launch_was_cancelled(attempt);
}

static bool is_over(const struct engine *engine, const struct attempt *attempt)
{
    struct end_facts facts = {clock_now(), (double)engine->run->spec.file_delay,
                              engine->unreachable_since > 0};

    if (attempt_phase(attempt) != PHASE_STOPPING && attempt_has_left_slurm(attempt)) {
        facts.complete = is_complete(attempt);
        if (!facts.complete)
            facts.waiting_since = fmin(engine_since(engine, attempt->folder, ATTEMPT_OVER),
                                       attempt->since[PHASE_ENDING]);
    }
    return attempt_is_over(attempt, &facts);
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

    outcome->preempted = decision->preempted;
    if (decision->node_at_fault) {
        outcome->bad_nodes =
            xstrdup(text_or(attempt->records.faulty_node,
                            text_or(attempt->slurm.failed_node, outcome->job.slurm.nodes)));
        if (outcome->bad_nodes && !decision->only_suspect)
            nodes_note_failure(engine->run, task->job, outcome->bad_nodes);
    }
    if (decision->verdict == VERDICT_REFUSED && attempt->intent.avoids)
        outcome->next = NEXT_ANY_NODE;
    else
        retry_choose(engine, task, decision->retry, outcome);
}

static void explain_failed_steps(struct task *task)
{
    struct attempt *attempt = &task->attempt;

    for (size_t i = 0; i < attempt->records.steps.count; i++) {
        struct step_record *step = &attempt->records.steps.items[i];
        AUTO_FREE char *log = attempt_step_path(attempt->folder, i, STEP_LOG);

        if (step->exit_code > 0 && !step->timed_out && !step->overflowed)
            slurm_messages_explain_step(log, task->job->steps.items[i].srun, step);
    }
}

static const char *logged_state(const struct engine *engine, const struct attempt *attempt)
{
    AUTO_FREE char *log = attempt_slurm_log(engine->run, attempt->folder);

    dir_refresh(attempt->folder);
    return slurm_messages_state(log);
}

static void conclude(struct engine *engine, struct task *task)
{
    struct attempt *attempt = &task->attempt;
    AUTO(outcome) struct outcome outcome = {0};
    AUTO(found_sign) struct found_sign sign = {0};
    struct job_result *job = &outcome.job;
    AUTO_FREE char *folder = xstrdup(attempt->folder);
    bool may_still_run = attempt_has_started(attempt) && !attempt_has_ended(attempt);

    explain_failed_steps(task);
    task_fill_result(engine, task, job);
    AUTO_FREE char *unmet = attempt_has_started(attempt) ? check_steps(engine, task, job) : NULL;
    AUTO_FREE char *unlaunched = launch_fault(engine, attempt);
    fault_signs_find(&sign, task->job, folder, &engine->run->spec.masked, job);
    struct decision decision = verdict_decide(&(struct verdict_facts){
        .job = task->job,
        .stop = attempt->stop,
        .slurm = attempt->slurm.state ? &attempt->slurm : NULL,
        .logged_state = attempt->slurm.state ? NULL : logged_state(engine, attempt),
        .records = &attempt->records,
        .signalled_before = task->signalled_in,
        .launch_fault = unlaunched,
        .missing_file = missing_file(attempt),
        .unmet = unmet,
        .sign = sign.reason,
    });
    secrets_hide_in(&engine->run->spec.masked, &decision.reason);
    outcome.signalled_in = decision.signalled_in;
    job->verdict = decision.verdict;
    job->exit_code = decision.exit_code;
    job->reason = decision.reason;
    if (decision.by_sign)
        sign.step->verdict = VERDICT_INFRASTRUCTURE;
    else
        clear_interrupted_step(job);
    explain_attempt(engine, task, job);
    VEC_EACH (entry, &job->attempts) {
        entry->verdict = job->verdict;
        entry->reason = xstrdup(job->reason);
    }
    retry_mark_flaky(task, job);
    choose_next(engine, task, &decision, &outcome);
    engine->busy_until = 0; /* it has made room under a submit limit */
    task_conclude(engine, task, &outcome);
    if (may_still_run)
        mark_set(folder, ATTEMPT_STOP, ATTEMPT_OVER);
}

void conclude_if_over(struct engine *engine, struct task *task)
{
    struct attempt *attempt = &task->attempt;

    if (task->reports.judged == attempt->number && attempt_phase(attempt) != PHASE_STOPPING &&
        !shared_reports_are_decided(engine, task))
        return;
    /* The script sets that mark itself when a step has damaged its files. */
    if (attempt_phase(attempt) == PHASE_ENDING && attempt_has_left_slurm(attempt))
        task_read_stop(task);
    if (attempt_phase(attempt) != PHASE_STOPPING)
        stop_if_hopeless(engine, task);
    if (!is_over(engine, attempt))
        return;
    /* Slurm's answer is newer than our last look, and another process may have ended the job. */
    task_look(engine, task, true);
    task_read_stop(task);
    bool ran_through = attempt_phase(attempt) != PHASE_STOPPING && attempt_has_ended(attempt) &&
                       !attempt->records.signal && !attempt->records.fault;
    if (shared_reports_are_decided(engine, task) || !ran_through)
        conclude(engine, task);
}
