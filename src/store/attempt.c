#include "store/attempt.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"
#include "base/text.h"

static const char *const next_names[] = {"final", "retry", "busy", "unclear", "widen"};

#define SHAPE_OF struct intent
static const struct field intent_fields[] = {
    FIELD(TEXT, name),
    FIELD(TEXT, owner),
    FIELD(BOOL, avoids),
};
const struct shape intent_shape = SHAPE(intent_fields);
#undef SHAPE_OF

#define SHAPE_OF struct outcome
static const struct field outcome_fields[] = {
    FIELD_AS("sequel", ENUM, next, NAMES(next_names)),
    FIELD(TEXT, bad_nodes),
    FIELD(LONG, signalled_in),
    FIELD(BOOL, preempted),
    FIELD(STRUCT, job, .shape = &job_result_shape),
};
const struct shape outcome_shape = SHAPE(outcome_fields);
#undef SHAPE_OF

void outcome_clear(struct outcome *outcome)
{
    shape_clear(&outcome_shape, outcome);
}

char *attempt_folder(const struct run *run, size_t job, long attempt)
{
    return run_path(run, RUN_JOBS "/%zu/%ld", job, attempt);
}

void attempt_numbers(const struct run *run, size_t job, struct strv *numbers)
{
    for (long number = 1;; number++) {
        AUTO_FREE char *folder = attempt_folder(run, job, number);
        AUTO_FREE char *script = path_join(folder, ATTEMPT_SCRIPT);

        if (!file_exists(folder))
            return;
        if (file_exists(script))
            strv_pushf(numbers, "%ld", number);
    }
}

int attempt_make_copy(const struct run *run, size_t job, long attempt, struct error *err)
{
    AUTO_FREE char *own = attempt_folder(run, job, attempt);
    AUTO_FREE char *script = path_join(own, ATTEMPT_SCRIPT);

    for (long number = 1; number <= attempt; number++) {
        AUTO_FREE char *folder = attempt_folder(run, job, number);
        AUTO_FREE char *steps = path_join(folder, ATTEMPT_STEPS);

        if (dir_make(steps, 0700, err) < 0)
            return -1;
    }
    return file_replace(script, "", err);
}

char *attempt_step_path(const char *folder, size_t step, const char *ending)
{
    return xasprintf("%s/" ATTEMPT_STEPS "/%zu%s", folder, step + 1, ending);
}

char *attempt_announced_path(const char *folder, const char *name)
{
    return xasprintf("%s/" ATTEMPT_STEPS "/%s", folder, name);
}

char *attempt_slurm_log(const struct run *run, const char *folder)
{
    AUTO_FREE char *first = mark_get(folder, ATTEMPT_PAIRED);

    return first ? run_path(run, "%s/" ATTEMPT_SLURM_LOG, first)
                 : path_join(folder, ATTEMPT_SLURM_LOG);
}

size_t attempt_first_shard(const struct run *run, size_t job)
{
    const struct job *jobs = run->spec.plan.jobs.items;
    size_t shard = jobs[job].shard > 0 ? (size_t)jobs[job].shard : 0;

    if (shard <= job && jobs[job - shard].shard == 0 &&
        text_same(jobs[job - shard].group, jobs[job].group))
        return job - shard;
    while (job > 0 && jobs[job].shard > 0 && text_same(jobs[job - 1].group, jobs[job].group))
        job--;
    return job;
}

char *attempt_prepare_folder(const struct run *run, size_t job)
{
    return run_path(run, "prepare/%zu", attempt_first_shard(run, job));
}

bool attempt_forbid_start(const char *folder)
{
    mark_set(folder, ATTEMPT_CLAIM, "void");
    dir_refresh(folder);
    AUTO_FREE char *claim = mark_get(folder, ATTEMPT_CLAIM);
    return text_same(claim, "void");
}

char *attempt_claimant(const char *folder)
{
    AUTO_FREE char *claim = mark_get(folder, ATTEMPT_CLAIM);

    return text_count(claim) == UNKNOWN ? NULL : STEAL(claim);
}
