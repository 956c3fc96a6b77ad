/* Which jobs a rerun runs again. Pure functions: each sets the `carried` of a plan's jobs, whose
 * results `earlier` has in the same order. */
#pragma once

#include "result/result.h"

/* Carries all but the jobs with one of the names, or without any those that did not pass; and but
 * those that these have blocked or are blocked by. Fails for a name that no job has. */
int rerun_choose(struct plan *plan, const struct result *earlier, const struct strv *names,
                 struct error *err);
/* Sets `needed` for each carried job whose files a job that runs again expects. */
void rerun_find_needed(const struct plan *plan, bool *needed);
size_t rerun_count_carried(const struct plan *plan);
