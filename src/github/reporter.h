/* Reporting a run on its commit: a status or a check run for each group of jobs, and the overall
 * status. Nothing here can change a verdict. Any number of processes may report on one run. */
#pragma once

#include "plan/event_jobs.h"
#include "plan/plan.h"
#include "plan/site.h"
#include "report/excerpt.h"

/* GitHub shows whatever arrived last under a name, which may be an old run's report. These keep the
 * reports of one state folder's runs in order. */
struct report_order {
    /* With `ended`, only a run counts that has come to its own end. */
    bool (*newer_was_sent)(const void *context, const char *name, bool ended);
    bool (*is_newer)(const void *context, const char *run_id);
    void (*note_sent)(const void *context, const char *name, bool cancelled);
    const void *context;
};

/* What a reporter knows of its run. What it points to must outlive the reporter. */
struct report_subject {
    const char *run_id;
    const struct origin *origin; /* with a valid commit and repository */
    const struct plan *plan;
    const struct event_jobs *selection;
    const char *site_id;       /* tells this site from others that report under the same names */
    bool detached;             /* it outlives its watchers */
    const char *folder;        /* for the record of what has been sent; its parent exists */
    bool comments;             /* see pull_comment.h */
    const char *shared_folder; /* for what all of the site's runs share */
    const char *retry;         /* the command that sends what is left pending */
    struct report_order order;
};

/* Borrows the site, and asks nothing. NULL where there are no credentials. */
struct reporter *reporter_create(const struct report_subject *subject, const struct site *site,
                                 const struct notifier *notifier);
/* Whether reporter_update() would look at the result now. */
bool reporter_is_due(const struct reporter *reporter, const struct result *result);
/* Sends what has changed. A change that comes too soon after the last is left for a later call, so
 * call it on every turn of a loop; most calls cost nothing. For a finished result it tries to send
 * all that is pending, also after a signal, and gives up after a few seconds without progress. If
 * `patient`, and until a signal comes, it gives up only after the site's `github.retry-time`.
 * Call it again once the result has a `logs_url`. */
void reporter_update(struct reporter *reporter, const struct result *result,
                     const struct excerpts *excerpts, bool patient);
/* Whether the run has got a check run so far. */
bool reporter_has_check_runs(const struct reporter *reporter);
/* Accepts NULL. */
void reporter_destroy(struct reporter *reporter);
