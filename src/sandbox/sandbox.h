/* A throwaway Slurm cluster of real daemons, which lives exactly as long as one command. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum {
    SANDBOX_NODES_MAX = 64,
    SANDBOX_GPUS_MAX = 16
};

struct sandbox_options {
    long nodes; /* in the GPU partition; UNKNOWN for the default */
    long gpus;  /* on each of them; likewise */
    bool real_gpus;
    bool accounting;
    struct strv conf; /* more lines for slurm.conf */
    struct notifier notifier;
};

void sandbox_options_clear(struct sandbox_options *options);

/* Starts the cluster, runs the command with signals passed on to it, and removes the cluster with
 * every process that it or the command started. Returns the command's status in the shell's form,
 * or -1 if the cluster did not come up. For a process without threads or other children. */
int sandbox_run(const struct sandbox_options *options, const struct strv *command,
                struct error *err);
