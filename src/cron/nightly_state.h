/* What is remembered of a series of nights: one branch, with one choice of jobs and options. It is
 * all that poll needs to carry a night on. Only the process that has its lock may change it. */
#pragma once

#include "base/lock.h"
#include "cron/blame.h"
#include "cron/remote.h"
#include "launch/request.h"

struct bisect {
    char *job; /* NULL when there is no search */

    char *step;           /* that failed in the night; NULL if the job as a whole did */
    enum verdict verdict; /* of the job in the night */
    char *bad;            /* the earliest commit that is known to be */
    struct strv good;
    struct strv skipped;
    long runs;
    char *run; /* the one under way, or NULL */
    struct plan postponed;
    char *conclusion; /* one line of plain text; NULL until the search has ended */
};

struct nightly_issue {
    char *marker;  /* in the issue's text; saved before the issue is opened */
    long number;   /* or UNKNOWN */
    bool outdated; /* the issue does not say the latest yet */
};

struct nightly_stored {
    long format;
    char *repository; /* OWNER/NAME, or NULL */
    char *url;        /* or NULL */
    char *branch;
    struct strv options; /* as request_apply() takes them */
    struct strv jobs;
    bool wants_issue;
    bool wants_bisect;

    char *run; /* the night under way, or NULL */

    char *noticed; /* a commit whose status says that the nightly did not run, or NULL */
    char *green;   /* the commit of the last night that passed */
    char *flaky;   /* jobs_flaky_words() of that night */
    /* Since then, in Markdown: the last night on which the code failed, and a cluster fault on the
     * latest night. Either may be NULL. */
    char *red;
    char *failure;
    char *fault;
    char *unlinked; /* the run of the later of those, until it has the link to its logs */
    struct bisect bisect;
    struct nightly_issue issue;
};

struct nightly_state {
    struct cron *cron;
    struct remote remote;
    char *path;
    struct lock lock;
    struct nightly_stored state;
};

extern const struct shape bisect_shape;

/* Takes the lock of the series in `folder` and reads its state. Returns 1, or 0 while another
 * process has it. */
int nightly_state_take(struct nightly_state *series, const char *folder, struct error *err);
/* Whether that series has anything unfinished; takes no lock. */
bool nightly_state_has_work(const char *folder);
int nightly_state_save(struct nightly_state *series, struct error *err);
/* Fills a request, which is all zeros, with what its nights run. */
int nightly_state_request(const struct nightly_state *series, const char *trigger,
                          const char *commit, struct request *request, struct error *err);
/* blame_refusal() for one of its runs. */
enum blame nightly_state_blame(const struct nightly_state *series, const struct run *run,
                               const struct result *result);
void nightly_state_clear(struct nightly_state *series);
