#include "checks/checks.h"

#include "base/text.h"
#include "checks/gpu.h"
#include "checks/number.h"
#include "checks/suite.h"
#include "checks/values.h"

enum {
    PROBLEMS_SHOWN = 3,
    PROBLEM_MAX = 800
};

void step_variables(const struct step *step, struct strv *names)
{
    bound_variables(step->min_tests, names);
    bound_variables(step->max_skipped, names);
    VEC_EACH (check, &step->values) {
        bound_variables(check->min, names);
        bound_variables(check->max, names);
        bound_variables(check->count, names);
        bound_variables(check->distinct, names);
    }
    VEC_EACH (metric, &step->metrics) {
        bound_variables(metric->min, names);
        bound_variables(metric->max, names);
    }
}

char *step_check(const struct step *step, const struct evidence *evidence,
                 struct step_result *outcome, struct job_result *job, FILE *tests)
{
    AUTO(strv) struct strv problems = {0};
    struct buf reason = {0};

    suite_check(step, evidence, outcome, job, tests, &problems);
    values_check(step, evidence, outcome, job, &problems);
    gpu_check(step, evidence->gpu_samples, job, &problems);
    for (size_t i = 0; i < problems.count && i < PROBLEMS_SHOWN; i++) {
        AUTO_FREE char *problem = text_line(problems.items[i], PROBLEM_MAX);

        buf_printf(&reason, "%s%s", i ? "; " : "", problem);
    }
    if (problems.count > PROBLEMS_SHOWN)
        buf_printf(&reason, "; and %zu more", problems.count - PROBLEMS_SHOWN);
    return problems.count ? buf_take(&reason) : NULL;
}
