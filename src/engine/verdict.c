#include "engine/verdict.h"

#include <math.h>
#include <signal.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "slurm/reason.h"

/* How Slurm says that it could not open the job's log. */
enum {
    SIGNAL_NO_LOG = 53
};

static const struct ending {
    const char *state;
    enum verdict verdict;
    bool retry;
    bool node_at_fault;
    const char *reason;
} endings[] = {
    {"NODE_FAIL", VERDICT_INFRASTRUCTURE, true, true, "a node failed under the job"},
    {"BOOT_FAIL", VERDICT_INFRASTRUCTURE, true, true, "the job's node did not boot"},
    {"PREEMPTED", VERDICT_INFRASTRUCTURE, true, false,
     "the job was preempted: Slurm gave its nodes to another"},
    {"DEADLINE", VERDICT_INFRASTRUCTURE, false, false, "the job could not run by its deadline"},
    {"TIMEOUT", VERDICT_TIMEOUT, false, false, "the job reached its time limit"},
    {"OUT_OF_MEMORY", VERDICT_OUT_OF_MEMORY, false, false, "the job ran out of memory"},
    {"CANCELLED", VERDICT_CANCELLED, false, false,
     "the job was cancelled in Slurm, as with scancel"},
};

static const struct ending *ending_of(const char *state)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (text_same(state, endings[i].state))
            return &endings[i];
    return NULL;
}

bool slurm_ran_out(const struct slurm_job *job)
{
    return text_same(job->state, "COMPLETED") || text_same(job->state, "FAILED");
}

bool slurm_is_over(const struct slurm_job *job)
{
    return slurm_ran_out(job) || ending_of(job->state);
}

static struct decision decided(enum verdict verdict, char *reason)
{
    return (struct decision){verdict, verdict_exit_code(verdict), reason};
}

static struct decision fault(bool node_at_fault, char *reason)
{
    return (struct decision){VERDICT_INFRASTRUCTURE, EXIT_INFRASTRUCTURE, reason, true,
                             node_at_fault};
}

static struct decision suspicion(char *reason)
{
    struct decision decision = fault(true, reason);

    decision.only_suspect = true;
    return decision;
}

static struct decision preemption(const char *reason)
{
    struct decision decision = fault(false, xstrdup(reason));

    decision.preempted = true;
    return decision;
}

char *step_failure(const struct step *step, const struct step_record *record)
{
    long signal = record->exit_code - 128;

    if (record->timed_out)
        return xasprintf("reached its time limit of %s", duration_text((double)step->timeout).text);
    if (record->overflowed)
        return xstrdup("wrote more output than the site file's 'limits.log' allows");
    if (record->out_of_memory)
        return xstrdup("ran out of memory under srun");
    if (record->exit_code <= 0)
        return NULL;
    if (record->unready)
        return xasprintf("could not start: %s", record->unready);
    if (signal > 0 && signal <= SIGSYS)
        return xasprintf("exited with %ld (signal %ld: %s)", record->exit_code, signal,
                         strsignal((int)signal));
    return xasprintf("exited with %ld", record->exit_code);
}

enum verdict step_verdict(const struct step_record *record)
{
    if (record->timed_out)
        return VERDICT_TIMEOUT;
    if (record->out_of_memory)
        return VERDICT_OUT_OF_MEMORY;
    return record->exit_code > 0 || record->overflowed ? VERDICT_FAILED : VERDICT_PASSED;
}

static bool is_crash(long signal)
{
    return signal == SIGSEGV || signal == SIGABRT || signal == SIGILL || signal == SIGFPE;
}

static struct decision decide_unstarted(const struct slurm_job *slurm)
{
    const char *advice = "the compute nodes must see the state folder: set SLURM_CI_HOME to a "
                         "shared one that has room";

    if (!slurm)
        return fault(false, xstrdup("the job was lost: Slurm has forgotten it, and it never ran"));
    if (!slurm->nodes) {
        AUTO_FREE char *why = reason_explain(slurm->reason);

        if (reason_is_permanent(slurm->reason))
            return decided(VERDICT_REFUSED, xasprintf("Slurm could never start the job: %s", why));
        return fault(false, xasprintf("Slurm ended the job before its start: %s", why));
    }
    if (slurm->signal == SIGNAL_NO_LOG)
        return suspicion(xasprintf("the node could not open the job's log; %s", advice));
    return suspicion(
        xasprintf("the job ended before its script could record anything; %s", advice));
}

static struct decision decide_by_steps(const struct verdict_facts *facts)
{
    const struct records *records = facts->records;
    const struct slurm_job *slurm = facts->slurm;

    for (size_t i = 0; i < records->steps.count; i++) {
        const struct step *step = &facts->job->steps.items[i];
        const struct step_record *record = &records->steps.items[i];
        AUTO_FREE char *failure = step_failure(step, record);
        long code = record->exit_code;

        if (code == UNKNOWN && !isnan(record->started) && slurm && is_crash(slurm->signal)) {
            code = 128 + slurm->signal;
            replace(&failure, xasprintf("was ended by signal %ld", slurm->signal));
        }
        if (code == UNKNOWN)
            return fault(false, xasprintf("the job ended with no record of how step '%s' did (was "
                                          "its script killed, or is the disk full?)",
                                          step->name));
        if (!failure)
            continue;
        char *reason = xasprintf("step '%s' %s", step->name, failure);
        if (record->timed_out || record->overflowed || record->out_of_memory)
            return decided(step_verdict(record), reason);
        return (struct decision){VERDICT_FAILED, (int)code, reason};
    }
    if (isnan(records->ended))
        return fault(false, xstrdup("the job's script did not record its end"));
    if (facts->missing_file)
        return fault(false,
                     xasprintf("the job's file '%s' did not arrive whole in the state folder",
                               facts->missing_file));
    if (facts->unmet)
        return decided(VERDICT_FAILED, xstrdup(facts->unmet));
    if (slurm && !text_same(slurm->state, "COMPLETED"))
        return fault(false, xasprintf("every step exited with 0, but Slurm says %s", slurm->state));
    if (records->steps.count == 1)
        return decided(VERDICT_PASSED,
                       xasprintf("step '%s' exited with 0", facts->job->steps.items[0].name));
    return decided(VERDICT_PASSED, xasprintf("all %zu steps exited with 0", records->steps.count));
}

static struct decision decide_by_steps_and_sign(const struct verdict_facts *facts)
{
    struct decision decision = decide_by_steps(facts);

    if (decision.verdict != VERDICT_FAILED || !facts->sign)
        return decision;
    free(decision.reason);
    decision = fault(true, xstrdup(facts->sign));
    decision.by_sign = true;
    return decision;
}

/* The step, from 1, during which the script got a signal that Slurm did not send; else 0. */
static long step_of_signal(const struct verdict_facts *facts)
{
    const struct records *records = facts->records;

    if (!facts->slurm || !(records->signal || facts->slurm->signal == SIGKILL))
        return 0;
    VEC_EACH (step, &records->steps)
        if (!isnan(step->started) && (step->interrupted || step->exit_code == UNKNOWN))
            return step - records->steps.items + 1;
    return 0;
}

/* A node's shutdown or another job's clean-up looks just like a step's own pkill. But they do not
 * hit the same step of the next attempt too. */
static struct decision decide_signalled(const struct verdict_facts *facts, long step)
{
    const char *signal = text_or(facts->records->signal, "KILL");

    if (step && step == facts->signalled_before)
        return decided(VERDICT_FAILED,
                       xasprintf("step '%s' sent SIG%s to the job's script, on two attempts; give "
                                 "its kill or pkill only its own processes",
                                 facts->job->steps.items[step - 1].name, signal));
    struct decision decision =
        fault(false, xasprintf("the job's script got SIG%s from outside", signal));
    decision.signalled_in = step;
    return decision;
}

struct decision verdict_decide(const struct verdict_facts *facts)
{
    const struct records *records = facts->records;
    const struct ending *ending =
        ending_of(facts->slurm ? facts->slurm->state : facts->logged_state);

    /* We replace a job that has started only because Slurm has requeued it. */
    if (facts->stop.retry && !isnan(records->started))
        return preemption(facts->stop.reason);
    if (facts->stop.verdict)
        return (struct decision){facts->stop.verdict, verdict_exit_code(facts->stop.verdict),
                                 xstrdup(facts->stop.reason), facts->stop.retry};
    if (records->lease_expired)
        return decided(VERDICT_CANCELLED, xstrdup(LEASE_EXPIRED));
    if (records->requeued)
        return preemption("Slurm interrupted the job and requeued it");
    if (facts->launch_fault)
        return fault(true, xstrdup(facts->launch_fault));
    if (ending == ending_of("PREEMPTED"))
        return preemption(ending->reason);
    if (ending)
        return (struct decision){ending->verdict, verdict_exit_code(ending->verdict),
                                 xstrdup(ending->reason), ending->retry, ending->node_at_fault};
    if (records->fault && records->faulty_node)
        return fault(true, xstrdup(records->fault));
    if (records->fault)
        return suspicion(xstrdup(records->fault));
    if (isnan(records->started))
        return decide_unstarted(facts->slurm);
    if (!facts->slurm && (isnan(records->ended) || records->signal))
        return fault(false, xstrdup("the job was lost: Slurm has forgotten it, and it did not run "
                                    "to its end"));
    if (records->signal || step_of_signal(facts))
        return decide_signalled(facts, step_of_signal(facts));
    return decide_by_steps_and_sign(facts);
}
