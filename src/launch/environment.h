/* The environment that sbatch, and so each job of a run, is given. */
#pragma once

#include "base/strmap.h"
#include "plan/site.h"

/* Fills `env`, which is empty. It is the same from a shell, a runner and cron, but for the modules
 * that are loaded and what `pass-env` names. `withheld`, unless NULL, gets the names of those
 * modules' variables that are taken for credentials. */
int environment_build(struct strmap *env, struct strv *withheld, const struct site *site,
                      struct error *err);
/* The same, as it was for an earlier run: with that one's short list, and the modules of its
 * LOADEDMODULES as far as they still load. With NULL for those, the login's. */
int environment_recall(struct strmap *env, const struct strmap *short_list, const char *loaded,
                       const struct site *site, struct error *err);
/* Adds the options of sbatch that SBATCH_ACCOUNT and its like give. */
int environment_sbatch_options(struct strmap *options, const struct site *site, struct error *err);
/* Whether a shell, a terminal session or Slurm sets that variable anew for each job. */
bool environment_is_local(const char *name);
