#include "store/attempt.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"
#include "base/text.h"

static const char *const sequel_names[] = {"final", "retry", "busy", "unclear", "widen"};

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
    FIELD(ENUM, sequel, NAMES(sequel_names)),
    FIELD(TEXT, bad_nodes),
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
    return run_path(run, "jobs/%zu/%ld", job, attempt);
}

void attempt_numbers(const struct run *run, size_t job, struct strv *numbers)
{
    for (long number = 1;; number++) {
        AUTO_FREE char *folder = attempt_folder(run, job, number);
        AUTO_FREE char *script = path_join(folder, "script.sh");

        if (!file_exists(folder))
            return;
        if (file_exists(script))
            strv_pushf(numbers, "%ld", number);
    }
}

char *attempt_prepare_folder(const struct run *run, size_t job)
{
    long shard = run->spec.plan.jobs.items[job].shard;

    return run_path(run, "prepare/%zu", job - (shard > 0 ? (size_t)shard : 0));
}

bool attempt_fence(const char *folder)
{
    mark_set(folder, "claim", "void");
    dir_refresh(folder);
    AUTO_FREE char *claim = mark_get(folder, "claim");
    return text_same(claim, "void");
}

char *attempt_holder(const char *folder)
{
    AUTO_FREE char *claim = mark_get(folder, "claim");

    return text_count(claim) == UNKNOWN ? NULL : STEAL(claim);
}
