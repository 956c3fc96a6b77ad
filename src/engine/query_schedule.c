/* When to ask Slurm. One question covers all of a run's jobs, and the controller is shared by the
 * whole site, so each pause is twice the time since the last reason to expect news, up to a minute.
 *
 * There are three such reasons: the first submission, an sbatch that gave no clear answer, and a
 * job that is ending. For the last the first pause is very short, since only Slurm's word is then
 * missing for the verdict. A job's start needs no question, as its records show it. */
#include <math.h>

#include "base/text.h"
#include "engine/internal.h"

static const double LONGEST_PAUSE = 60;
/* A running job's records tell of its end, so Slurm is asked only in case it cannot write them. */
static const double RUNNING_PAUSE = 25;
static const double QUEUED_PAUSE = 1;
/* The controller learns of a script's end a little after its last record. */
static const double FIRST_END_PAUSE = 0.02;
static const double END_PAUSE = 0.04;

/* Each pause is twice the time that has passed since `start`. */
static double backed_off(const struct engine *engine, double start, double first, double shortest)
{
    if (engine->asked_at < start)
        return start + first;
    double longest = engine->unreachable_since && shortest < QUEUED_PAUSE ? 10 : LONGEST_PAUSE;
    return engine->asked_at + fmin(fmax(2 * (engine->asked_at - start), shortest), longest);
}

bool query_wants_answer(const struct attempt *attempt)
{
    bool settled =
        attempt->slurm.state ? slurm_is_over(&attempt->slurm) && !attempt->slurm.completing : false;

    return attempt_is_live(attempt) && !settled && (attempt->id || attempt->since[PHASE_UNSURE]);
}

double query_due(const struct engine *engine)
{
    double due = INFINITY;
    double latest_end = 0;
    bool all_ending = true;

    EACH_TASK (task, engine) {
        const struct attempt *attempt = &task->attempt;
        double ending = fmax(attempt->since[PHASE_ENDING],
                             attempt->cancel_sent ? attempt->since[PHASE_STOPPING] : 0);

        if (query_wants_answer(attempt)) {
            double pause = attempt_has_started(attempt) && !ending ? RUNNING_PAUSE : QUEUED_PAUSE;

            due = fmin(due, backed_off(engine, engine->backoff_start, pause, pause));
            if (!engine->backoff_start) /* taken over from another process */
                due = 0;
            if (!attempt->id)
                due = fmin(due, backed_off(engine, attempt->since[PHASE_UNSURE], 0, QUEUED_PAUSE));
            if (ending && fail_fast_is_at_stake(engine, task))
                due = fmin(due, backed_off(engine, ending, FIRST_END_PAUSE, END_PAUSE));
            latest_end = fmax(latest_end, ending);
            all_ending &= ending > 0;
        }
        all_ending &= !task_is_waiting(task);
        /* The end of one shard among many can wait for the next round; the last one's cannot. */
        if (task->index + 1 < engine->count && text_same(task[1].job->base, task->job->base))
            continue;
        if (all_ending && latest_end)
            due = fmin(due, backed_off(engine, latest_end, FIRST_END_PAUSE, END_PAUSE));
        latest_end = 0;
        all_ending = true;
    }
    return engine->asked_at ? fmax(due, engine->asked_at + engine->site->min_query_interval) : due;
}
