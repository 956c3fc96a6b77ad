/* Which jobs a rerun runs again. Pure functions on the `carried` of a plan's jobs, whose results
 * `earlier` has in the same order. */
#pragma once

#include "result/result.h"

/* Carries all but the jobs with one of the names, or without any those that did not pass; and but
 * those that these have blocked or are blocked by. Fails for a name that no job has. */
int rerun_choose(struct plan *plan, const struct result *earlier, const struct strv *names,
                 struct error *err);
/* One round of the latter, for jobs that were added since. Returns whether it has added any. */
bool rerun_add_neighbours(struct plan *plan, const struct result *earlier);
/* A job that stays skipped may have been blocked by one that runs again, and may pass. The run's
 * verdict follows `blocked_by`, so this makes it name a job that still blocks it. */
void rerun_name_blockers(const struct plan *plan, struct result *earlier);
/* Sets `needed` for each carried job whose files a job that runs again expects. */
void rerun_find_needed(const struct plan *plan, bool *needed);
size_t rerun_count_carried(const struct plan *plan);
