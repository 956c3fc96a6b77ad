/* The parts of a job's script that are about its GPUs and its container's mounts. */
#pragma once

#include "base/buf.h"
#include "plan/plan.h"

/* The functions for GPUs, if the job may have any. */
void devices_put_library(struct buf *out, const struct job *job);
/* Their settings. */
void devices_put_gpus(struct buf *out, const struct job *job);
/* Lines for the function of a step. */
void devices_put_mounts(struct buf *out, const struct job *job);
