/* The one issue on GitHub that is open while a series of nights is red. */
#pragma once

#include "cron/nightly_state.h"

/* Opens, rewrites or closes it, if it is outdated. It stays so while GitHub is down; what
 * GitHub refuses is left to the next nightly. */
int nightly_issue_update(struct nightly_state *series, struct error *err);
