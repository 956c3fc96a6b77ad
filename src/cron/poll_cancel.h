/* Cancelling poll's runs that nobody needs any more. It works from the runs themselves, so a pass
 * that is killed on the way forgets none. Failures go to cron_fail(). */
#pragma once

#include "cron/poll_state.h"

/* Those of a pull request that has moved on or is closed, and of an entry that has left its queue.
 */
void poll_cancel_outdated(struct poll_state *poll);
/* The request's pull request has a run of fewer jobs, whose green would be wrong by now. */
void poll_cancel_narrower(struct poll_state *poll, const struct poll_request *item);
