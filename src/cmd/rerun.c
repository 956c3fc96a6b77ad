#include "base/signals.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cmd/options.h"
#include "cmd/ssh_option.h"
#include "launch/start.h"
#include "launch/submit.h"
#include "remote/near.h"

static const struct option_spec own_options[] = {
    {"env", 0, OPTION_TEXT, "NAME[=VALUE]", "a variable of RUN, which has kept only its name"},
    {"secret", 0, OPTION_TEXT, "NAME", "the same for a secret"},
    {"queue-timeout", 0, OPTION_DURATION, "DURATION", "give up a job that waits this long"},
    {"lease", 0, OPTION_DURATION, "DURATION",
     "how long a job outlives a killed slurm-ci (default: 5m)"},
    {"detach", 0, OPTION_FLAG, NULL, "print the run's id and exit; 'wait' or 'poll' carries on"},
    {"pr", 0, OPTION_COUNT, "N", "report from here, on this pull request"},
    {"sha", 0, OPTION_TEXT, "SHA", "report from here, on this commit"},
    {0},
};

static int read_request(struct request *request, const struct args *args, const struct site *site,
                        struct error *err)
{
    AUTO(trigger) struct trigger trigger = {0};

    if (options_request(request, &trigger, "rerun", args, site, err) < 0)
        return -1;
    if (request->skip_reason)
        return fail(err, "%s", request->skip_reason);
    request->rerun = true;
    request->origin.rerun_of = xstrdup(args->operands.items[0]);
    for (size_t i = 1; i < args->operands.count; i++)
        strv_push(&request->rerun_jobs, args->operands.items[i]);
    return 0;
}

static int run_rerun(const struct args *args, struct error *err)
{
    AUTO(context) struct context context = {0};
    AUTO(request) struct request request = {0};
    AUTO(run) struct run run = {0};
    struct outputs outputs = options_outputs(args);

    watch_signals();
    if (ssh_load_context(&context, args, err) < 0 ||
        read_request(&request, args, &context.site, err) < 0)
        return signals_count() ? EXIT_CANCELLED : -1;
    if (ssh_destination(args))
        return near_submit(&context, ssh_destination(args), &request, NULL, 0, &outputs, NULL, err);
    if (cluster_present(err) < 0 || run_begin(&run, &context.store, err) < 0)
        return -1;
    if (launch_start(&run, &context, &request, &say_notifier, err) == 0)
        return launch_submit(&run, &context, &request, &outputs, err);
    run_remove(&context.store, run.id, NULL);
    return signals_count() ? EXIT_CANCELLED : -1;
}

const struct command rerun_command = {
    .name = "rerun",
    .summary = "run again the jobs of a run that did not pass",
    .usage = "[OPTIONS] RUN [JOB...]",
    .description =
        "Starts a new run of the same commit and plan, with the jobs that did not pass (or those "
        "named) and those that they blocked. The other results are carried over and marked, so the "
        "verdict speaks for the whole. Needed jobs run again only if their files are gone. It "
        "reports where RUN has reported, and exits as submit does.\n"
        "RUN is an id, a unique prefix of one, or 'last'.",
    .examples = "slurm-ci rerun last\n"
                "slurm-ci rerun last test/3 --ssh cluster",
    .groups = {{"The run", own_options}, {"Results", output_options}, {"Over ssh", ssh_options}},
    .min_operands = 1,
    .max_operands = OPERANDS_ANY,
    .run = run_rerun,
};
