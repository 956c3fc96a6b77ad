#include "launch/rerun_jobs.h"

#include "base/keys.h"
#include "base/text.h"

/* What `needs` names: the jobs with one base. */
struct base {
    bool runs;           /* some of them run again */
    const char *blocker; /* one that does not, and has not passed */
    bool reached;        /* from a job that runs again */
};

struct bases {
    struct keys names;
    struct base *items;
    struct base unknown; /* for a need that the plan lacks */
};

static void bases_clear(struct bases *bases)
{
    keys_clear(&bases->names);
    free(bases->items);
}

static struct base *base_named(struct bases *bases, const char *name)
{
    long number = keys_number(&bases->names, &name, 1, false);

    bases->unknown = (struct base){0};
    return number == UNKNOWN ? &bases->unknown : &bases->items[number];
}

/* Marks all that the jobs which run again need, however indirectly. */
static void reach_needs(struct bases *bases, const struct plan *plan)
{
    for (bool grown = true; grown;) {
        grown = false;
        VEC_EACH (job, &plan->jobs) {
            if (job->carried && !base_named(bases, job->base)->reached)
                continue;
            VEC_EACH (need, &job->needs) {
                struct base *base = base_named(bases, *need);

                grown |= !base->reached && base != &bases->unknown;
                base->reached = true;
            }
        }
    }
}

/* `earlier` may be NULL. */
static void bases_read(struct bases *bases, const struct plan *plan, const struct result *earlier)
{
    bases->items = xcalloc(plan->jobs.count + 1, sizeof(*bases->items));
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const struct job *job = &plan->jobs.items[i];
        const char *name = job->base;
        struct base *base = &bases->items[keys_number(&bases->names, &name, 1, true)];

        base->runs |= !job->carried;
        if (!base->blocker && job->carried && earlier &&
            earlier->jobs.items[i].verdict != VERDICT_PASSED)
            base->blocker = job->name;
    }
}

static const char *blocker_of(struct bases *bases, const struct job *job)
{
    VEC_EACH (need, &job->needs)
        if (base_named(bases, *need)->blocker)
            return base_named(bases, *need)->blocker;
    return NULL;
}

/* Whether a job can start now that could not before, or sums up others that run again. */
static bool follows(struct bases *bases, const struct job *job, const struct job_result *before)
{
    bool any_runs = false;

    VEC_EACH (need, &job->needs)
        any_runs |= base_named(bases, *need)->runs;
    /* fail-fast cancels what waits. */
    bool was_held_up = before->verdict == VERDICT_SKIPPED || before->verdict == VERDICT_CANCELLED;
    return any_runs && (job->always || (was_held_up && !blocker_of(bases, job)));
}

bool rerun_add_neighbours(struct plan *plan, const struct result *earlier)
{
    AUTO(bases) struct bases bases = {0};
    bool added = false;

    bases_read(&bases, plan, earlier);
    VEC_EACH (job, &plan->jobs)
        for (size_t i = 0; !job->carried && !job->always && i < job->needs.count; i++)
            base_named(&bases, job->needs.items[i])->reached = true;
    for (size_t i = 0; i < plan->jobs.count; i++) {
        const struct job_result *before = &earlier->jobs.items[i];
        struct job *job = &plan->jobs.items[i];
        bool is_in_the_way =
            before->verdict != VERDICT_PASSED && base_named(&bases, job->base)->reached;

        if (job->carried && (is_in_the_way || follows(&bases, job, before))) {
            job->carried = false;
            added = true;
        }
    }
    return added;
}

static int choose_named(struct plan *plan, const char *name, struct error *err)
{
    bool found = false;

    VEC_EACH (job, &plan->jobs) {
        found |= job_has_name(job, name);
        job->carried &= !job_has_name(job, name);
    }
    return found ? 0 : fail_as(err, ERROR_NO_SUCH_NAME, "it has no job '%s'", name);
}

int rerun_choose(struct plan *plan, const struct result *earlier, const struct strv *names,
                 struct error *err)
{
    for (size_t i = 0; i < plan->jobs.count; i++) {
        enum verdict verdict = earlier->jobs.items[i].verdict;

        /* A refusal would end the new run, as it has ended the old. */
        plan->jobs.items[i].carried =
            names->count ? verdict != VERDICT_REFUSED : verdict == VERDICT_PASSED;
    }
    VEC_EACH (name, names)
        if (choose_named(plan, *name, err) < 0)
            return -1;
    while (rerun_add_neighbours(plan, earlier))
        continue;
    return 0;
}

void rerun_name_blockers(const struct plan *plan, struct result *earlier)
{
    AUTO(bases) struct bases bases = {0};

    bases_read(&bases, plan, earlier);
    for (size_t i = 0; i < plan->jobs.count; i++) {
        struct job_result *job = &earlier->jobs.items[i];
        const char *blocker = job->blocked_by ? blocker_of(&bases, &plan->jobs.items[i]) : NULL;

        if (!blocker)
            continue;
        replace(&job->blocked_by, xstrdup(blocker));
        replace(&job->reason, job_blocked_reason(blocker));
    }
}

void rerun_find_needed(const struct plan *plan, bool *needed)
{
    AUTO(bases) struct bases bases = {0};

    bases_read(&bases, plan, NULL);
    reach_needs(&bases, plan);
    VEC_EACH (job, &plan->jobs)
        needed[job - plan->jobs.items] = job->carried && base_named(&bases, job->base)->reached;
}

size_t rerun_count_carried(const struct plan *plan)
{
    size_t count = 0;

    VEC_EACH (job, &plan->jobs)
        count += job->carried;
    return count;
}
