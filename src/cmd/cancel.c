#include "cli/command.h"
#include "cli/say.h"
#include "watch/watch.h"

static int run_cancel(const struct args *args, struct error *err)
{
    AUTO(context) struct context context = {0};
    AUTO(run) struct run run = {0};
    AUTO(result) struct result result = {0};

    if (context_load(&context, err) < 0 ||
        context_open_run(&context, args->operands.items[0], &run, err) < 0 ||
        run_result(&run, &result, err) < 0)
        return -1;
    if (!result.run &&
        run_request_cancel(&run, "the run was ended with 'slurm-ci cancel'", err) < 0)
        return -1;
    watch_once(&run, &context, &result);
    if (result.verdict == VERDICT_CANCELLED)
        say("run %s is cancelled", run.id);
    else if (result.state == STATE_FINISHED)
        say("run %s had ended already: %s", run.id, verdict_word(result.verdict));
    else
        say("run %s will be cancelled by the next process that moves it on", run.id);
    return 0;
}

const struct command cancel_command = {
    .name = "cancel",
    .summary = "end a run and free its GPUs",
    .usage = "RUN",
    .description = "Cancels the run's jobs in Slurm and packs the logs that they have written. A "
                   "run that has ended already stays as it is.\n"
                   "RUN is an id, a unique prefix of one, or 'last'.",
    .examples = "slurm-ci cancel last",
    .min_operands = 1,
    .max_operands = 1,
    .run = run_cancel,
};
