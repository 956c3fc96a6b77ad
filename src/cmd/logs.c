#include "cli/command.h"
#include "watch/watch.h"

static const struct option_spec options[] = {
    {"follow", 'f', OPTION_FLAG, NULL, "go on until the jobs are finished"},
    {0},
};

static int run_logs(const struct args *args, struct error *err)
{
    AUTO(context) struct context context = {0};
    AUTO(run) struct run run = {0};

    if (context_load(&context, err) < 0 ||
        context_open_run(&context, args->operands.items[0], &run, err) < 0)
        return -1;
    return watch_logs(&run, &context, args->operands.items[1], args_has(args, "follow"), err);
}

const struct command logs_command = {
    .name = "logs",
    .summary = "print the output of a run's jobs",
    .usage = "[OPTIONS] RUN [JOB]",
    .description = "Prints what the jobs have written so far, in every attempt, and exits with 0 "
                   "whatever their verdict.\n"
                   "RUN is an id, a unique prefix of one, or 'last'.",
    .examples = "slurm-ci logs last\nslurm-ci logs -f 20261225-1142 libsmm",
    .groups = {{"Options", options}},
    .min_operands = 1,
    .max_operands = 2,
    .run = run_logs,
};
