#include "result/comparison.h"

#include <math.h>

#define SHAPE_OF struct metric_change
static const struct field change_fields[] = {
    FIELD(TEXT, name),      FIELD(REAL, before),
    FIELD(REAL, after),     FIELD(ENUM, better, NAMES(better_names)),
    FIELD(REAL, tolerance), FIELD(BOOL, regressed),
};
const struct shape metric_change_shape = SHAPE(change_fields);
#undef SHAPE_OF

#define SHAPE_OF struct test_names
static const struct field names_fields[] = {FIELD(LONG, count), FIELD(STRV, names)};
static const struct shape names_shape = SHAPE(names_fields);
#undef SHAPE_OF

#define SHAPE_OF struct job_comparison
static const struct field job_fields[] = {
    FIELD(TEXT, name),
    FIELD(LONG, before),
    FIELD(LONG, after),
    FIELD(VEC, metrics, .shape = &metric_change_shape),
    FIELD(STRUCT, fixed, .shape = &names_shape),
    FIELD(STRUCT, broken, .shape = &names_shape),
    FIELD(STRUCT, added, .shape = &names_shape),
    FIELD(STRUCT, lost, .shape = &names_shape),
};
const struct shape job_comparison_shape = SHAPE(job_fields);
#undef SHAPE_OF

#define SHAPE_OF struct comparison
static const struct field comparison_fields[] = {
    FIELD(TEXT, base),
    FIELD(BOOL, expect_red_green),
    FIELD(VEC, jobs, .shape = &job_comparison_shape),
};
const struct shape comparison_shape = SHAPE(comparison_fields);
#undef SHAPE_OF

bool metric_regressed(double value, double reference, enum better better, double tolerance)
{
    double rise = value - reference;
    double loss = better == BETTER_LOWER ? rise : better == BETTER_HIGHER ? -rise : fabs(rise);

    /* A change of exactly the tolerance must not hang on rounding. */
    return loss > tolerance * fabs(reference) * (1 + 1e-9);
}

static int compare_reals(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

double median(double *values, size_t count)
{
    if (!count)
        return NAN;
    qsort(values, count, sizeof(*values), compare_reals);
    return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
}
