/* Whose records to read. A running job's are read at every step. Reading those of hundreds of
 * queued jobs as often would load the file server, so only a few looks may find nothing: at the
 * front of the queue, where Slurm usually starts the next, and in turn among the rest. */
#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "engine/internal.h"

enum {
    FEW_QUEUED = 8, /* so many are all looked at */
    AT_THE_FRONT = 2,
    IN_TURN_PER_SECOND = 4,
};

static const double REFRESH_PAUSE = 1;

static bool is_queued(const struct task *task)
{
    const struct attempt *attempt = &task->attempt;

    return attempt_phase(attempt) == PHASE_QUEUED &&
           (!attempt->slurm.state || text_same(attempt->slurm.state, "PENDING"));
}

/* Goes round once at most, from `next`, which it moves on. */
static void look_at_queued(struct engine *engine, size_t *next, long misses, bool refresh)
{
    for (size_t seen = 0; seen < engine->count && misses > 0; seen++) {
        struct task *task = &engine->tasks[(*next)++ % engine->count];

        if (!is_queued(task))
            continue;
        task_look(engine, task, refresh);
        misses -= is_queued(task);
    }
}

void look_at_tasks(struct engine *engine)
{
    double since = clock_now() - engine->refreshed_at;
    bool refresh = since >= REFRESH_PAUSE;
    size_t front = 0;
    long queued = 0;

    if (refresh)
        engine->refreshed_at = clock_now();
    EACH_TASK (task, engine) {
        const struct attempt *attempt = &task->attempt;

        if (is_queued(task))
            queued++;
        else if (attempt_is_live(attempt) && (refresh || !attempt_has_ended(attempt)))
            task_look(engine, task, refresh);
    }
    look_at_queued(engine, &front, queued <= FEW_QUEUED ? queued : AT_THE_FRONT, refresh);
    if (queued > FEW_QUEUED && refresh)
        look_at_queued(engine, &engine->next_look, lround(fmin(since, 2) * IN_TURN_PER_SECOND),
                       true);
}
