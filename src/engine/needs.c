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
        task->set->base = base;
    }
    EACH_TASK (task, engine) {
        task->first_shard = follows_a_shard(task) ? task[-1].first_shard : task;
        for (size_t i = 0; task->first_shard == task && i < task->job->needs.count; i++) {
            const char *need = task->job->needs.items[i];
            long number = keys_number(&bases, &need, 1, false);

            if (number != UNKNOWN)
                *VEC_PUSH(&task->needs.sets) = &engine->job_sets[number];
        }
    }
}

static void count_job_sets(struct engine *engine)
{
    EACH_TASK (task, engine)
        *task->set = (struct job_set){task->set->base};
    EACH_TASK (task, engine) {
        struct job_set *set = task->set;

        set->unfinished |= task->result->state != STATE_FINISHED;
        set->occupied += attempt_is_live(&task->attempt) && !attempt_has_ended(&task->attempt);
        if (!set->unpassed && task->result->verdict && task->result->verdict != VERDICT_PASSED)
            set->unpassed = task;
    }
}

void needs_look(struct engine *engine)
{
    count_job_sets(engine);
    EACH_TASK (task, engine) {
        struct needs *needs = &task->needs;

        needs->blocker = NULL;
        needs->awaited = NULL;
        VEC_EACH (set, &needs->sets) {
            if (!needs->blocker && !task->job->always)
                needs->blocker = (*set)->unpassed;
            if (!needs->awaited && (*set)->unfinished)
                needs->awaited = (*set)->base;
        }
    }
}

bool needs_skip_if_blocked(struct engine *engine, struct task *task)
{
    const struct task *blocker = task->first_shard->needs.blocker;

    if (!blocker)
        return false;
    AUTO_FREE char *reason =
        xasprintf("not run, because job '%s' did not pass", blocker->job->name);
    task_abandon(engine, task, VERDICT_SKIPPED, 0, reason, blocker->job->name);
    return true;
}
