/* What `compare` found. The run's jobs are "before/NAME" and "after/NAME" for each NAME here. */
#pragma once

#include "plan/plan.h"

/* Medians over the rounds; NAN where a side has no value. */
struct metric_change {
    char *name;
    double before;
    double after;
    enum better better;
    double tolerance;
    bool regressed;
};

enum {
    TEST_NAMES_MAX = 200
};

struct test_names {
    long count;
    struct strv names; /* the first TEST_NAMES_MAX */
};

struct job_comparison {
    char *name;
    long before; /* positions among the result's jobs */
    long after;
    VEC(struct metric_change) metrics;
    struct test_names fixed;  /* failed before, pass after */
    struct test_names broken; /* passed before, fail after */
    struct test_names added;  /* ran only after */
    struct test_names lost;   /* ran only before */
};

struct comparison {
    char *base; /* the commit; NULL unless the run is a comparison. HEAD is the run's own commit */
    bool expect_red_green;
    VEC(struct job_comparison) jobs; /* empty until the run is finished */
};

extern const struct shape metric_change_shape, job_comparison_shape, comparison_shape;

/* Whether `value` is worse than `reference` by more than the tolerance, a fraction of it. Where
 * neither direction is better, any such change is. Never where one of the three is NAN. */
bool metric_regressed(double value, double reference, enum better better, double tolerance);
/* Sorts the values. NAN for none. */
double median(double *values, size_t count);
