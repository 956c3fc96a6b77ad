/* Whether the jobs that a job needs have ended. Names are looked up once, since a run may have
 * thousands of jobs that each need hundreds. */
#include "base/keys.h"
#include "base/text.h"
#include "engine/internal.h"

static bool follows_a_shard(const struct task *task)
{
    return task->index && text_same(task[-1].job->group, task->job->group);
}

void needs_link(struct engine *engine)
{
    AUTO(keys) struct keys bases = {0};

    engine->job_sets = xcalloc(engine->count, sizeof(*engine->job_sets));
    EACH_TASK (task, engine) {
        const char *base = task->job->base;

        task->set = &engine->job_sets[keys_number(&bases, &base, 1, true)];
        if (!task->set->count++)
            task->set->items = task;
    }
    EACH_TASK (task, engine) {
        for (size_t i = 0; !follows_a_shard(task) && i < task->job->needs.count; i++) {
            const char *need = task->job->needs.items[i];
            long number = keys_number(&bases, &need, 1, false);

            if (number != UNKNOWN)
                *VEC_PUSH(&task->needs) = &engine->job_sets[number];
        }
    }
}

static void skip(struct engine *engine, struct task *task, const char *blocker)
{
    AUTO_FREE char *reason = job_blocked_reason(blocker);

    task_abandon(engine, task, VERDICT_SKIPPED, 0, reason, blocker);
}

static void count_task(struct job_set *set, const struct task *task)
{
    set->unfinished |= task->result->state != STATE_FINISHED;
    set->occupied += attempt_is_live(&task->attempt) && !attempt_has_ended(&task->attempt);
    if (!set->unpassed && task->result->verdict && task->result->verdict != VERDICT_PASSED)
        set->unpassed = task->job->name;
}

/* What it needs comes first, so that a failure skips a whole chain at once. */
static void settle(struct engine *engine, struct job_set *set)
{
    const char *blocker = NULL;
    const char *awaited = NULL;

    if (set->settled)
        return;
    set->settled = true;
    VEC_EACH (task, set) {
        if (!follows_a_shard(task))
            blocker = awaited = NULL;
        VEC_EACH (needed, &task->needs) {
            settle(engine, *needed);
            blocker = blocker ? blocker : (*needed)->unpassed;
            if (!awaited && (*needed)->unfinished)
                awaited = (*needed)->items->job->base;
        }
        task->awaited = awaited;
        if (blocker && !task->job->always && task_is_waiting(task))
            skip(engine, task, blocker);
        count_task(set, task);
    }
}

void needs_settle(struct engine *engine)
{
    EACH_TASK (task, engine)
        *task->set = (struct job_set){task->set->items, task->set->count};
    EACH_TASK (task, engine)
        settle(engine, task->set);
}
