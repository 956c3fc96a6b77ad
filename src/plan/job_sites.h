/* A job's `sites`: the clusters that it runs on, by the names in their site files. */
#pragma once

#include "plan/job_file.h"

/* Accepts NULL. */
int job_sites_check(const struct yaml_node *sites, struct error *err);
/* Takes the groups that belong to other sites out of the choice. `site` may be NULL. */
void job_sites_apply(struct job_file *file, const char *site, const struct notifier *notifier);
/* Fails where a chosen group needs one that is left out. */
int job_sites_check_needs(const struct job_file *file, struct error *err);
