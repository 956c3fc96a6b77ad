/* Judging what a step left behind: JUnit files, values in its output, metrics and GPU use. */
#pragma once

#include <stdio.h>

#include "base/secrets.h"
#include "plan/plan.h"
#include "result/result.h"

/* Where the evidence of one step lies. All of it is untrusted, and any file may be missing. */
struct evidence {
    const char *log;
    /* The copies that the script took of files written during the step: a list for `junit`, and
     * one for each metric's `file`, in the order of the step's metrics. */
    struct strv junit;
    const struct strv *metric_files;
    const struct strmap *variables; /* the values of step_variables() in the step's environment */
    const char *gpu_samples;        /* written by templates/gpu-sample.sh while the step ran */
    const char *workspace;
    const struct secrets *secrets; /* masked in all that is quoted; may be NULL */
};

/* Adds the names of the variables that the step's bounds refer to. */
void step_variables(const struct step *step, struct strv *names);

/* Whether anything is judged by the step's output; by files that it writes; by those of any step.
 */
bool step_checks_output(const struct step *step);
bool step_has_reports(const struct step *step);
bool job_has_reports(const struct job *job);

/* Fills the tests and metrics of `outcome`, adds them to `job` (with failed tests, GPU peaks and
 * notes), and writes a line for each test to `tests` unless that is NULL. Returns NULL if every
 * expectation held, else a new string that says which did not, without the step's name. */
char *step_check(const struct step *step, const struct evidence *evidence,
                 struct step_result *outcome, struct job_result *job, FILE *tests);
