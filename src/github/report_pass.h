/* One pass of a reporter: it compares a result with what has been sent and with the commit's page,
 * and sends the difference. reporter.c decides when. */
#pragma once

#include "github/post.h"
#include "github/reporter.h"

/* Borrows everything. The caller holds the lock of the poster's `sent`. */
struct report_pass {
    const struct report_subject *subject;
    struct poster *poster;
    const struct result *result;
    const struct excerpts *excerpts;
    double end;      /* by clock_now(); while the run lasts, no further job is begun after it */
    bool may_reword; /* new words in the same phase are worth a write */
    bool links;      /* the poster's `url` is that of the published logs */
    bool only_links; /* all else has been delivered, maybe long ago */

    /* What came of it. */
    bool moved; /* some report has reached another phase */
    bool reworded;
    double wait; /* seconds until the write rate has room for the verdicts that are left, or 0 */
};

/* Once a signal has come, leaves a few seconds for all further requests together. */
void report_pass_hurry(struct client *client);
/* For a finished result, success without `wait` means that the page has been seen to be right. */
int report_pass_run(struct report_pass *pass, struct error *err);
