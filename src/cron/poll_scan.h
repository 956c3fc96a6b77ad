/* Asking GitHub what is new in a repository, and turning that into requests. Where nothing is,
 * every request is conditional. */
#pragma once

#include "cron/poll_state.h"

/* Changes the state and saves nothing. After a failure, what it has added is still right. A fault
 * that concerns one branch alone goes to cron_fail(). */
int poll_scan(struct poll_state *poll, struct error *err);
