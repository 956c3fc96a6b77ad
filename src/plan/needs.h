/* How the jobs of a file depend on each other, and whose files each one sees. */
#pragma once

#include "plan/job_file.h"

/* Fills in each group's `needs`, refuses unknown jobs and cycles, and gives each variant its
 * workspace. */
int needs_resolve(struct job_file *file, struct error *err);
/* Adds what the chosen groups need. `named` says whether the user named those. */
void needs_choose(struct job_file *file, bool named, const struct notifier *notifier);

/* The needed job's variant of that name, or NULL. `variant` may be NULL. */
const struct group *need_variant(const struct need *need, const char *variant);
/* False if only a pattern has found it. */
bool need_is_named(const struct need *need);
