/* The values that metrics have had. Values from another target, GPU model or the sandbox
 * are another trend. */
#pragma once

#include "base/keys.h"
#include "result/result.h"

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
    char *repository;
    char *branch;
    char *mode;
    char *job;
    char *target;
    char *gpu_model;
    bool sandbox;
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
/* Whether the run belongs in a trend: a pull request, a comparison or a bisect does not. */
bool trends_want(const struct result *result);
void trends_clear(struct trends *trends);
