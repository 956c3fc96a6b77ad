/* poll --for: staying after a pass, to move runs on as a watcher would. */
#pragma once

#include "cron/cron.h"

/* Returns at `deadline`, by clock_now(), or once no run is left that nobody else moves on. Does
 * nothing while another process stays. It holds up no pass, and renews no lease. */
void poll_stay(struct cron *cron, double deadline);
