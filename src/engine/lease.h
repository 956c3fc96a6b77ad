/* The lease: a counter that a run's watcher raises, and that its jobs time on their own clocks. */
#pragma once

#include "store/run.h"

/* Raises the counter from a thread of its own, so that it never waits behind other work. */
struct lease *lease_hold(const struct run *run);
/* Accepts NULL. */
void lease_release(struct lease *lease);

/* Whether some process is watching the run now, as far as this host can tell. */
bool lease_is_watched(const struct run *run);
/* Whether the run has a lease, and it has stood still for its whole length. */
bool lease_has_expired(const struct run *run);
