/* The variables that a run is given by name: with --env, as secrets, and by a script's --export. */
#pragma once

#include "launch/request.h"
#include "plan/site.h"
#include "store/run.h"

/* Adds the secrets that the site file has for the repository, which may be NULL. */
void named_variables_of_site(struct request *request, const struct site *site, const char *name);
/* Fills `variables`, and notes their names and digests in the spec, which has its plan. Tells of
 * secrets that are withheld, or that others can see. */
int named_variables_take(struct run_spec *spec, const struct request *request,
                         struct strmap *variables, struct error *err);
/* Takes the secrets out of what sbatch is given, and so out of the controller, whatever else would
 * pass them on. For a fork it takes them out of `variables` too. */
void named_variables_confine(const struct request *request, struct strmap *variables,
                             struct strmap *env);
