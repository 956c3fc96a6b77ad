/* How the jobs of a file depend on each other, and whose files each one sees. */
#pragma once

#include "plan/job_file.h"

/* Refuses unknown jobs and cycles, and gives each variant its workspace. */
int needs_resolve(struct job_file *file, struct error *err);
/* Adds what the chosen groups need. `named` says whether the user named those. */
void needs_choose(struct job_file *file, bool named, const struct notifier *notifier);
