/* The one status that a branch rule needs. It is worked out from the jobs' reports on the commit's
 * page, so it does not matter which run, runner or state folder they came from. */
#pragma once

#include "github/post.h"
#include "plan/event_jobs.h"

/* "slurm-ci", with those of the two labels that are not NULL in brackets. */
char *overall_name(const char *site, const char *label);

/* What one run brings to it. Borrows everything. */
struct overall_input {
    const char *name;
    const struct event_jobs *selection; /* a run without one only moves on a status that waits */
    const struct strv *required;        /* the names of the selected jobs' reports */
    bool of_pull_request;
    /* The run's own reports, by name, that the page does not have yet: "pending", or a red state.
     */
    const struct strmap *unsent;
};

struct overall {
    enum commit_state state;
    char *text;
    const char *url; /* of the job that is to blame, borrowed from the page; or NULL */
    bool complete;   /* as in struct stamp, as are the rest */
    bool held;
    bool before_pull;
    bool by_pull;
};

/* Asks nothing. False where the run has nothing to say. `overall` is all zeros. */
bool overall_decide(struct overall *overall, struct commit_page *page,
                    const struct overall_input *input);
/* Keeps it from green until a pull request's run, which selects more, has taken it over. */
void overall_await_pull(struct overall *overall);
void overall_clear(struct overall *overall);
