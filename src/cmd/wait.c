#include "cli/command.h"
#include "cli/say.h"
#include "cmd/options.h"
#include "cmd/ssh_option.h"
#include "engine/engine.h"
#include "remote/near.h"

static const struct option_spec own_options[] = {
    {"report-only", 0, OPTION_FLAG, NULL, "only send a finished run's pending report to GitHub"},
    {0},
};

/* Over ssh, this side has all that it needs for that. */
static int send_report(struct context *context, const struct args *args, struct error *err)
{
    AUTO(run) struct run run = {0};

    if (args_has(args, "result") || args_has(args, "archive"))
        return fail(err, "--report-only copies neither the result nor the archive");
    if (context_open_run(context, args->operands.items[0], &run, err) < 0)
        return -1;
    if (watch_report(&run, context))
        return 0;
    say("GitHub still lacks the report of run %s", run.id);
    return EXIT_INFRASTRUCTURE;
}

static int run_wait(const struct args *args, struct error *err)
{
    AUTO(context) struct context context = {0};
    AUTO(run) struct run run = {0};
    AUTO(result) struct result result = {0};
    struct watch how = {.outputs = options_outputs(args)};

    if (ssh_load_context(&context, args, err) < 0)
        return -1;
    if (args_has(args, "report-only"))
        return send_report(&context, args, err);
    if (ssh_destination(args))
        return near_watch(&context, ssh_destination(args), args->operands.items[0], NULL, &how,
                          &result, err);
    if (context_open_run(&context, args->operands.items[0], &run, err) < 0 ||
        run_result(&run, &result, err) < 0)
        return -1;
    if (!result.run && !engine_can_step(&run))
        say("run %s belongs to another cluster, so only a process there can move it on", run.id);
    else if (!result.run && !run.spec.sandbox && cluster_present(err) < 0)
        return -1;
    return watch_run(&run, &context, &how, &result, err);
}

const struct command wait_command = {
    .name = "wait",
    .summary = "watch a run to its end, and exit as submit would",
    .usage = "[OPTIONS] RUN",
    .description = "Shows the run's output from its beginning, moves it on, and exits with its "
                   "status. Interrupting this only stops the watching.\n"
                   "RUN is an id, a unique prefix of one, or 'last'.",
    .examples = "slurm-ci wait last\n"
                "slurm-ci wait \"$(slurm-ci submit --detach)\" --result result.json",
    .groups = {{"Results", output_options}, {"GitHub", own_options}, {"Over ssh", ssh_options}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_wait,
};
