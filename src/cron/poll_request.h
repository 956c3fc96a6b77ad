/* Doing what a repository's agenda says is due. */
#pragma once

#include "cron/poll_state.h"

/* Takes the chore as far as it goes now, and saves the agenda. A failure means that the other
 * chores of this repository had better wait too. */
int chore_advance(struct agenda *agenda, struct chore *chore, struct error *err);
