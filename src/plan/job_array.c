#include "plan/job_array.h"

#include <string.h>

#include "base/text.h"
#include "plan/layer.h"

enum {
    INDEX_MAX = 4000000 /* Slurm's own */
};

struct indexes {
    long items[RUN_JOBS_MAX];
    size_t count;
};

static int add_index(struct indexes *indexes, long index, struct error *err)
{
    size_t at = indexes->count;

    while (at && indexes->items[at - 1] > index)
        at--;
    if (at && indexes->items[at - 1] == index)
        return 0;
    if (indexes->count == RUN_JOBS_MAX)
        return fail(err, "a run has at most %d jobs", RUN_JOBS_MAX);
    memmove(indexes->items + at + 1, indexes->items + at, (indexes->count++ - at) * sizeof(long));
    indexes->items[at] = index;
    return 0;
}

/* FIRST[-LAST[:STEP]] */
static int add_range(struct indexes *indexes, char *range, long *step, struct error *err)
{
    long first = text_count(strsep(&range, "-"));
    long last = range ? text_count(strsep(&range, ":")) : first;

    *step = range ? text_count(range) : 1;
    if (first < 0 || last < first || last > INDEX_MAX || *step < 1 || *step > INDEX_MAX)
        return fail(err, "expected indexes up to %d, as in 0-15, 1,3,5 or 0-15:4%%2", INDEX_MAX);
    for (long index = first; index <= last; index += *step)
        if (add_index(indexes, index, err) < 0)
            return -1;
    return 0;
}

static void set_number(struct strmap *variables, const char *name, long number)
{
    AUTO_FREE char *text = xasprintf("%ld", number);

    strmap_set(variables, name, text);
}

int job_array_parse(const char *value, struct job *job, struct strv *tasks, struct error *err)
{
    struct batch *batch = &job->steps.items->batch;
    AUTO_FREE char *copy = xstrdup(value);
    char *limit = copy;
    char *ranges = strsep(&limit, "%");
    struct indexes indexes = {0};
    long step = 1;

    if (strlen(value) > 16 * RUN_JOBS_MAX)
        return fail(err, "a run has at most %d jobs", RUN_JOBS_MAX);
    if (limit && text_count(limit) == UNKNOWN)
        return fail(err, "expected a number of tasks after '%%', found '%s'", limit);
    if (limit && text_count(limit) > 0)
        job->max_parallel = text_count(limit);
    while (ranges)
        if (add_range(&indexes, strsep(&ranges, ","), &step, err) < 0)
            return -1;
    VEC_EACH (index, &indexes)
        strv_pushf(tasks, "%ld", *index);
    set_number(&batch->variables, "SLURM_ARRAY_TASK_COUNT", (long)indexes.count);
    set_number(&batch->variables, "SLURM_ARRAY_TASK_MIN", indexes.items[0]);
    set_number(&batch->variables, "SLURM_ARRAY_TASK_MAX", indexes.items[indexes.count - 1]);
    set_number(&batch->variables, "SLURM_ARRAY_TASK_STEP", step);
    return 0;
}
