#include "checks/checks.h"

#include "base/text.h"
#include "checks/gpu.h"
#include "checks/number.h"
#include "checks/suite.h"
#include "checks/values.h"
#include "plan/variable.h"

enum {
    PROBLEMS_SHOWN = 3,
    PROBLEM_MAX = 800
};

void step_variables(const struct step *step, struct strv *names)
{
    variable_names(step->min_tests, names);
    variable_names(step->max_skipped, names);
    VEC_EACH (check, &step->values) {
        variable_names(check->min, names);
        variable_names(check->max, names);
        variable_names(check->count, names);
        variable_names(check->distinct, names);
    }
    VEC_EACH (metric, &step->metrics) {
        variable_names(metric->min, names);
        variable_names(metric->max, names);
    }
}

bool step_checks_output(const struct step *step)
{
    VEC_EACH (metric, &step->metrics)
        if (!metric->file)
            return true;
    return step->values.count;
}

bool step_has_reports(const struct step *step)
{
    VEC_EACH (metric, &step->metrics)
        if (metric->file)
            return true;
    return step->junit.count;
}

bool job_has_reports(const struct job *job)
{
    VEC_EACH (step, &job->steps)
        if (step_has_reports(step))
            return true;
    return false;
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
