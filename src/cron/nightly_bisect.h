/* Finding the commit that turned the nights red. Each commit runs its own job file. */
#pragma once

#include "cron/nightly_state.h"

/* Begins a search for the first job that the code made fail in this night, unless the search is
 * for that job already, or no earlier night was green. Saves nothing. */
void bisect_begin(struct nightly_state *series, const struct result *night);
/* Ends the search and its run. Saves nothing. */
void bisect_forget(struct nightly_state *series);
/* Goes on with the search, as far as `waiting` and the day's budget allow. */
int bisect_advance(struct nightly_state *series, enum waiting waiting, struct error *err);

enum bisect_outcome {
    BISECT_GOOD,
    BISECT_BAD,
    BISECT_SKIP
};

/* What a finished run says about its commit. Only the night's own kind of failure is bad: a commit
 * that does not build says nothing about a test. */
enum bisect_outcome bisect_outcome_of(const struct bisect *bisect, const struct result *result);
