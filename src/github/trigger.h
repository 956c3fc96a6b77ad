/* Why `submit` runs: which commit it tests, for which event, and whether it may. */
#pragma once

#include "github/comment.h"
#include "plan/planner.h"
#include "result/result.h"

struct trigger {
    struct event event;   /* its name is NULL for a run by hand */
    struct origin origin; /* all but `name` and `command` */
    struct strv jobs;     /* from a comment or a dispatch, as is `mode` */
    char *mode;
    enum comment_verb verb; /* COMMENT_RUN unless an approved comment says otherwise */
    char *base;             /* the commit of a pull request's base, or NULL */
    bool report;   /* there are a commit to report on and credentials; never with `skipped` */
    char *skipped; /* why nothing may or should run, or NULL */
};

/* Borrows everything. */
struct trigger_request {
    const char *folder; /* in the checkout */
    long pull_request;  /* --pr; 0 or UNKNOWN without it */
    const char *sha;    /* --sha, or NULL */
    bool ignore_inputs; /* a dispatch's `jobs` and `mode` are the workflow's own */
    bool dry_run;       /* post nothing */
    struct notifier notifier;
};

/* Fills `trigger`, which is all zeros, and is to be cleared after a failure too. Fails where the
 * checkout is not the commit that would be reported on. Answers the comment that asked for it. */
int trigger_resolve(struct trigger *trigger, const struct trigger_request *request,
                    const struct site *site, struct error *err);
void trigger_clear(struct trigger *trigger);
