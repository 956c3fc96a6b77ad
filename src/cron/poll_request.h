/* Acting on one push, pull request or comment that poll has found. */
#pragma once

#include "cron/poll_state.h"

/* Takes it as far as it goes now, and saves the state. A failure means that the other
 * requests of this repository had better wait too. */
int poll_request_advance(struct poll_state *poll, struct poll_request *item, struct error *err);
