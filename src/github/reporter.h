/* Reporting a run on its commit: a check run for each group of jobs, or else a commit status.
 * Nothing here can change a verdict. Any number of processes may report on one run. */
#pragma once

#include "plan/site.h"
#include "store/run.h"

/* The context of a status that is about the commit as a whole. A group's is "slurm-ci/GROUP". */
#define REPORTER_COMMIT_CONTEXT "slurm-ci"

/* Borrows the run and the site, and asks nothing. NULL where the run does not report, or there are
 * no credentials. */
struct reporter *reporter_create(const struct run *run, const struct site *site,
                                 const struct notifier *notifier);
/* Sends what has changed. A change that comes too soon after the last is left for a later call, so
 * call it on every turn of a loop; most calls cost nothing. For a finished result it tries to send
 * all that is owed, also after a signal, and gives up after a few seconds without progress. */
void reporter_update(struct reporter *reporter, const struct result *result);
/* Both accept NULL. */
void reporter_destroy(struct reporter *reporter);

/* Whether a finished run's report is undelivered, and a later reporter may yet deliver it. */
bool reporter_owes(const struct run *run);

/* Makes a run that is not yet published also keep the status REPORTER_COMMIT_CONTEXT, with its
 * verdict as a whole. That replaces a notice posted there before, such as a request for approval.
 */
int reporter_sum_up(const struct run *run, struct error *err);
