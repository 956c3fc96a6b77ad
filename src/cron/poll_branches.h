/* The part of a scan that finds pushes, and the entries of merge queues. */
#pragma once

#include "cron/poll_state.h"

/* As poll_scan(). */
int poll_branches_scan(struct poll_state *poll, struct error *err);
/* Whether some entry of a merge queue has that commit. */
bool poll_branches_queue_has(const struct poll_state *poll, const char *commit);
