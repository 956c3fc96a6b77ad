/* When to hand a finished run's files to the site's `publish`. It is a reporter: it changes no
 * verdict, and stays pending until it has worked. */
#pragma once

#include "base/signals.h"
#include "plan/site.h"
#include "store/run.h"

/* Whether a finished run's files are still to be published from this state folder. */
bool publisher_is_pending(const struct run *run);

/* Begins a try if one is pending, and returns at once. */
void publisher_begin(const struct run *run, const struct site *site);
/* Waits for the end of any try, or until a request to stop, and says why if it has failed. `stop`
 * may be NULL. */
void publisher_wait(const struct run *run, const struct site *site, const struct stop_check *stop);
/* For a process that has other runs to look after: it begins a try only if one is due, waits for a
 * moment at most, and tells of a run's first failure alone. */
void publisher_move_on(const struct run *run, const struct site *site);
