/* Some jobs of a result, taken together: the whole run, or the shards of one group. */
#pragma once

#include "result/result.h"

/* The overall status knows another run's flaky job by this, so it must not change. */
#define VIEW_FLAKY_SUFFIX " on a retry"

struct span {
    double least;
    double most; /* both NAN where nothing is known */
};

struct view {
    const struct result *result;
    const struct job_result *items; /* the result's own, so VEC_EACH walks a view */
    size_t count;
    bool whole;
    enum state state;
    enum verdict verdict; /* of a group, the worst, whatever allow-failure says */
    long exit_code;
    bool allowed;   /* bad, but see job_is_allowed() */
    bool flaky;     /* one of them has passed only on a retry */
    size_t carried; /* how many have their result from an earlier run */
    char *reason;   /* never NULL */
    const struct job_result
        *explained; /* the job that gives the verdict or is red already, if it has a cause */
    struct test_totals tests;
    struct span queue_seconds;
    struct span run_seconds;
    double gpu_seconds;
};

/* The jobs whose `group` is that, or with NULL the run. The result must outlive the view. */
void view_open(struct view *view, const struct result *result, const char *group);
/* Moves `group`, all zeros at first, to the next group within `of`. False after the last. */
bool view_next_group(struct view *group, const struct view *of);
void view_clear(struct view *view);

/* Whether the job bears on the view's verdict: the side "before" has no say in a run's. */
bool view_includes(const struct view *view, const struct job_result *job);
/* What follows the title of a flaky or an allowed verdict, as in ", on the base commit"; else "".
 */
const char *view_title_suffix(const struct view *view);
/* Where the cause of `explained` is, as in "line 7 of the log of step 'build'". */
char *view_cause_place(const struct view *view);
/* As in "carried over" or "2 of 3 carried over"; NULL if none is. */
char *view_carried_words(const struct view *view);
/* As in "498 passed, 2 failed". */
char *view_verdict_counts(const struct view *view);
/* The name that its shards share. */
const char *job_group(const struct job_result *job);
