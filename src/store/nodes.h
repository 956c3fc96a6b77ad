/* Nodes that have failed lately, which later runs avoid. */
#pragma once

#include "store/run.h"

/* `nodes` is a host list. Failing to note it costs nothing but the avoidance. */
void nodes_note_failure(const struct run *run, const struct job *job, const char *nodes);
/* Adds the host lists of the job's partition that failed in the last `seconds`. */
void nodes_avoided(const struct run *run, const struct job *job, long seconds, struct strv *nodes);
