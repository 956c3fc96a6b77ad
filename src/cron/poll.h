/* One pass over the runs and the site file's repositories. */
#pragma once

#include "cron/cron.h"

/* Does nothing while another pass is at work. Fails only where the state folder does; all else goes
 * to cron_fail(). */
int poll_pass(struct cron *cron, struct error *err);
