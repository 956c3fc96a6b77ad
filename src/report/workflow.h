/* Telling a GitHub Actions runner about a run. */
#pragma once

#include "base/buf.h"
#include "report/excerpt.h"

struct run;

/* Whether this process is part of a workflow's step. */
bool in_workflow(void);

/* Both append to the file that the runner names in the environment, and do nothing without one. */

/* GITHUB_OUTPUT. What is not known yet is left out; `artifact_name` may be NULL. */
int workflow_outputs(const struct run *run, const struct result *result, const char *artifact_name,
                     struct error *err);
/* GITHUB_STEP_SUMMARY, within what the runner accepts. */
int workflow_summary(const struct excerpts *excerpts, const struct result *result,
                     struct error *err);

/* Appends the commands that annotate a finished run: its verdict, and with `tests` the failed tests
 * whose file and line are known. */
void workflow_annotations(struct buf *out, const struct result *result, bool tests);
/* Appends the line "::NAME::DATA". `data` is any text, or NULL; `name` goes in as it is. */
void workflow_command(struct buf *out, const char *name, const char *data);
