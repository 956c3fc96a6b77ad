#include "cli/command.h"
#include "cmd/ssh_option.h"
#include "remote/near.h"
#include "watch/watch.h"

static const struct option_spec options[] = {
    {"follow", 'f', OPTION_FLAG, NULL, "go on until the jobs are finished"},
    {0},
};

static int run_logs(const struct args *args, struct error *err)
{
    AUTO(context) struct context context = {0};
    AUTO(run) struct run run = {0};
    const char *name = args->operands.items[0];
    const char *job = args->operands.items[1];
    bool follow = args_has(args, "follow");

    if (ssh_load_context(&context, args, err) < 0)
        return -1;
    if (ssh_destination(args))
        return near_logs(&context, ssh_destination(args), name, job, follow, err);
    if (context_open_run(&context, name, &run, err) < 0)
        return -1;
    return watch_logs(&run, &context, job, follow, NULL, err);
}

const struct command logs_command = {
    .name = "logs",
    .summary = "print the output of a run's jobs",
    .usage = "[OPTIONS] RUN [JOB]",
    .description = "Prints what the jobs have written so far, in every attempt, and exits with 0 "
                   "whatever their verdict.\n"
                   "RUN is an id, a unique prefix of one, or 'last'.",
    .examples = "slurm-ci logs last\nslurm-ci logs -f 20261225-1142 libsmm",
    .groups = {{"Options", options}, {"Over ssh", ssh_options}},
    .min_operands = 1,
    .max_operands = 2,
    .run = run_logs,
};
