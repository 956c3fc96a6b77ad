/* The values that a metric has had in the same job, on one branch. */
#pragma once

#include "base/keys.h"
#include "result/job_key.h"

enum {
    TRENDS_MAX = 200
};

struct trend_point {
    char *run;
    char *commit;
    double value;
    bool regressed;
};

struct trend {
    struct job_key key; /* its keys stand among ours */
    char *branch;
    struct metric_result latest;
    VEC(struct trend_point) points; /* newest first */
};

struct trends {
    VEC(struct trend) all; /* the first TRENDS_MAX */
    struct keys keys;      /* counts those that were left out too */
};

extern const struct shape trend_shape;

/* Adds the metrics of a result that is older than those before it, as if it were of `branch`, to
 * trends with fewer than `points`. Starts new trends only if `begin`. */
void trends_add(struct trends *trends, const struct result *result, const char *branch,
                size_t points, bool begin);
/* Whether the run belongs in a trend: not with uncommitted changes, nor a pull request, a
 * comparison or a bisect. */
bool trends_want(const struct result *result);
void trends_clear(struct trends *trends);
