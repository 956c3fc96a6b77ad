/* Reporting a run of this state folder to GitHub. The reporter itself opens no run; this gathers
 * what it needs. */
#pragma once

#include "plan/site.h"
#include "store/run.h"

/* Borrows the run and the site, and asks nothing. NULL where the run does not report, or there are
 * no credentials. */
struct run_reporter *run_reporter_create(const struct run *run, const struct site *site,
                                         const struct notifier *notifier);
/* See reporter_update(). Does nothing if either is NULL. */
void run_reporter_update(struct run_reporter *self, const struct result *result, bool patient);
/* Reports a stand-in for a result that may never come. The real one can still be reported. */
void run_reporter_abandon(struct run_reporter *self, const struct result *stand_in);
/* Whether the failed tests get their annotations from check runs. */
bool run_reporter_annotates(const struct run_reporter *self);
/* Accepts NULL. */
void run_reporter_destroy(struct run_reporter *self);

/* Whether a finished run's report has not been sent, and a later reporter may yet send it. */
bool run_github_is_pending(const struct run *run);
/* The same, or its logs are still to be published. */
bool run_report_is_pending(const struct run *run);

/* See workflow_summary(). */
int run_report_summary(const struct run *run, const struct result *result, struct error *err);
