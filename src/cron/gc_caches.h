/* Giving back the space that jobs' files take. Failures go to cron_fail(). */
#pragma once

#include "cron/gc.h"

/* Removes the files of finished runs by `keep-workspace`. */
void gc_workspaces(struct cron *cron, struct gc *gc);
/* Removes the caches that are of no more use, and then the least recently used ones until the rest
 * fit in `limits.cache`. None that a run or a shell uses is touched. */
void gc_caches(struct cron *cron, struct gc *gc);
