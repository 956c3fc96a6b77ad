/* All the processes that descend from this one. */
#pragma once

#include <sys/types.h>

/* From now on a descendant whose parent ends becomes our child, so that none can slip away. */
void descendants_adopt_orphans(void);
/* Kills them all and waits for them. */
void descendants_kill(void);
/* The same, once that process group has had SIGTERM and up to `grace` seconds to end. */
void descendants_end(pid_t group, double grace);
/* For the descendants of a process that is gone: kills the user's processes that were started with
 * `variable`, a NAME=VALUE, and waits until they have ended. */
void descendants_kill_heirs(const char *variable);
