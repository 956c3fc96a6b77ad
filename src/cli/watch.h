/* Driving the engine for a command, with the reporters attached. */
#pragma once

#include "cli/args.h"
#include "cli/context.h"
#include "store/run.h"

/* --result and --archive. */
extern const struct option_spec output_options[];

struct watch {
    bool cancels;            /* a request to stop cancels the run, and does not just end watching */
    bool quiet;              /* neither the jobs' output, progress nor the closing table */
    bool inner;              /* a part of something larger: no workflow outputs or summary */
    const struct args *args; /* for --result and --archive; may be NULL */
};

/* Moves the run on until it is finished, and fills `result`. If the watching was ended first, the
 * result is an unfinished one. Returns the status to exit with, or -1. */
int watch_run(struct run *run, struct context *context, const struct watch *how,
              struct result *result, struct error *err);

/* Moves the run on as far as it goes without waiting, sends the reports that it owes, retires it
 * when nothing is left to do, and fills `result`. Prints only warnings. */
int watch_once(struct run *run, struct context *context, struct result *result, struct error *err);
