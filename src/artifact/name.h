/* What a run's archive is called, on GitHub and in the local store. */
#pragma once

#include "store/run.h"

/* spec.artifact_name where set, with '-' for what GitHub refuses in a name. Else
 * REPOSITORY-TARGET-NAME-WORKFLOW_RUN-TAG, less the parts that the run lacks, as in
 * dbcsr-v100-after-29677660083-114210-k3x9. Outside a workflow it ends with the run's id. */
char *artifact_name(const struct run *run);
/* TAG: the end of the run's id. Matrix legs and re-runs may agree in all the rest. */
const char *artifact_tag(const struct run *run);
/* report-NAME.html, for the page beside the archive NAME. What picks archives by the first parts of
 * their names, as a pattern of actions/download-artifact does, passes it over. */
char *artifact_page_name(const char *name);
/* Whether it is such a name, or report.html, as actions/upload-artifact calls the page. */
bool artifact_name_is_page(const char *name);
/* Whether `wanted` is that name, or its first parts. */
bool artifact_name_matches(const char *name, const char *wanted);
/* Whether `wanted` is that name, or all of it but a TAG. */
bool artifact_name_is(const char *name, const char *wanted);
