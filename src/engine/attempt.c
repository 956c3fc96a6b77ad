#include "engine/attempt.h"

#include <math.h>

#include "base/clock.h"
#include "base/text.h"

/* Seconds that a job gets to finish its logs: when we ended it, and when Slurm did. */
static const double STOP_GRACE = 2.5;
static const double KILL_GRACE = 45;

void attempt_clear(struct attempt *attempt)
{
    free(attempt->folder);
    free(attempt->id);
    free(attempt->cluster);
    free(attempt->complaint);
    free(attempt->stop.reason);
    shape_clear(&intent_shape, &attempt->intent);
    records_clear(&attempt->records);
    slurm_job_clear(&attempt->slurm);
    *attempt = (struct attempt){0};
}

enum phase attempt_phase(const struct attempt *attempt)
{
    enum phase phase = PHASE_STOPPING;

    while (phase > PHASE_WAITING && !attempt->since[phase])
        phase--;
    return phase;
}

void attempt_enter_at(struct attempt *attempt, enum phase phase, double moment)
{
    if (!attempt->since[phase])
        attempt->since[phase] = moment;
}

void attempt_enter(struct attempt *attempt, enum phase phase)
{
    attempt_enter_at(attempt, phase, clock_now());
}

void attempt_set_id(struct attempt *attempt, char *id)
{
    if (!id)
        return;
    if (!text_same(id, attempt->id)) {
        slurm_job_clear(&attempt->slurm);
        attempt->answered_at = attempt->since[PHASE_ENDING] = 0;
    }
    replace(&attempt->id, id);
    attempt_enter(attempt, PHASE_QUEUED);
}

bool attempt_is_live(const struct attempt *attempt)
{
    return attempt_phase(attempt) != PHASE_WAITING;
}

bool attempt_has_started(const struct attempt *attempt)
{
    return attempt->since[PHASE_RUNNING] > 0;
}

bool attempt_has_ended(const struct attempt *attempt)
{
    return !isnan(attempt->records.ended);
}

bool attempt_has_left_slurm(const struct attempt *attempt)
{
    if (attempt->slurm.state)
        return slurm_is_over(&attempt->slurm);
    return attempt->id && attempt->answered_at;
}

static bool has_stopped(const struct attempt *attempt, const struct end_facts *facts)
{
    if (!attempt->cancel_sent)
        return false;
    if (facts->unreachable || facts->now - attempt->since[PHASE_STOPPING] > STOP_GRACE)
        return true;
    return attempt_has_left_slurm(attempt) &&
           (attempt_has_ended(attempt) || !attempt->slurm.completing);
}

bool attempt_is_over(const struct attempt *attempt, const struct end_facts *facts)
{
    const struct slurm_job *slurm = &attempt->slurm;
    double waited = facts->now - facts->waiting_since;

    if (attempt_phase(attempt) == PHASE_STOPPING)
        return has_stopped(attempt, facts);
    if (!attempt_has_left_slurm(attempt))
        return false;
    if (facts->complete)
        return true;
    if (slurm->completing && !attempt_has_ended(attempt))
        return waited > KILL_GRACE;
    /* Where Slurm's word decides, or the script was killed, late files could only add detail. */
    if (slurm->state && (!slurm_ran_out(slurm) || slurm->signal > 0))
        return waited > fmin(facts->file_delay, STOP_GRACE) || attempt->records.signal;
    return waited > facts->file_delay;
}
