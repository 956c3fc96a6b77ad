/* Reporting a run on its commit: a check run for each group of jobs, or else a commit status.
 * Nothing here can change a verdict. Any number of processes may report on one run. */
#pragma once

#include "plan/plan.h"
#include "plan/site.h"
#include "report/excerpt.h"

/* The context of a status that is about the commit as a whole. A group's is "slurm-ci/GROUP". */
#define REPORTER_COMMIT_CONTEXT "slurm-ci"

/* GitHub shows whatever arrived last under a name, which may be an old run's report. These keep the
 * reports of one commit's runs in order. A check run and a status of one name are not the same. */
struct report_order {
    bool (*newer_was_sent)(const void *context, bool check_run, const char *name);
    void (*note_sent)(const void *context, bool check_run, const char *name, bool cancelled);
    const void *context;
};

/* What a reporter knows of its run. What it points to must outlive the reporter. */
struct report_subject {
    const char *run_id;
    const struct origin *origin; /* with a valid commit and repository */
    const struct plan *plan;
    bool detached;      /* it outlives its watchers */
    bool overall;       /* REPORTER_COMMIT_CONTEXT gets its verdict as a whole too */
    const char *folder; /* for the record of what has been sent; its parent exists */
    const char *retry;  /* the command that sends what is left pending */
    struct report_order order;
};

/* Borrows the site, and asks nothing. NULL where there are no credentials. */
struct reporter *reporter_create(const struct report_subject *subject, const struct site *site,
                                 const struct notifier *notifier);
/* Whether reporter_update() would look at the result now. */
bool reporter_is_due(const struct reporter *reporter, const struct result *result);
/* Sends what has changed. A change that comes too soon after the last is left for a later call, so
 * call it on every turn of a loop; most calls cost nothing. For a finished result it tries to send
 * all that is pending, also after a signal, and gives up after a few seconds without progress. */
void reporter_update(struct reporter *reporter, const struct result *result,
                     const struct excerpts *excerpts);
/* Whether the run has got a check run so far. */
bool reporter_has_check_runs(const struct reporter *reporter);
/* Accepts NULL. */
void reporter_destroy(struct reporter *reporter);
