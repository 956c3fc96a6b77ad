/* Doing what a repository's agenda says is due. */
#pragma once

#include "cron/poll_state.h"

/* Takes the chore as far as it goes now, and saves the agenda. A failure means that the other
 * chores of this repository had better wait too. */
int poll_request_advance(struct poll_state *agenda, struct poll_request *chore, struct error *err);
