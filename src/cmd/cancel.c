#include "cli/command.h"
#include "cli/say.h"
#include "cmd/ssh_option.h"
#include "remote/near.h"
#include "watch/watch.h"

#define REASON "the run was ended with 'slurm-ci cancel'"

/* A run that began here also has its reports to be ended, and its archive to be fetched. */
static int cancel_over_ssh(struct context *context, const struct args *args, struct error *err)
{
    const struct watch how = {.quiet = true, .inner = true};
    const char *name = args->operands.items[0];
    AUTO(run) struct run copy = {0};
    AUTO(result) struct result result = {0};

    if (!run_id_is_valid(name) || run_open(&copy, &context->store, name, NULL) < 0)
        return ssh_pass_on("cancel", args, err);
    int status = near_watch(context, ssh_destination(args), name, REASON, &how, &result, err);
    if (result.state != STATE_FINISHED)
        return status;
    say("run %s has ended: %s", name, verdict_word(result.verdict));
    return 0;
}

static int run_cancel(const struct args *args, struct error *err)
{
    AUTO(context) struct context context = {0};
    AUTO(run) struct run run = {0};
    AUTO(result) struct result result = {0};

    if (ssh_load_context(&context, args, err) < 0)
        return -1;
    if (ssh_destination(args))
        return cancel_over_ssh(&context, args, err);
    if (context_open_run(&context, args->operands.items[0], &run, err) < 0 ||
        run_result(&run, &result, err) < 0)
        return -1;
    if (!result.run && run_request_cancel(&run, REASON, err) < 0)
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
    .usage = "[OPTIONS] RUN",
    .description = "Cancels the run's jobs in Slurm and packs the logs that they have written. A "
                   "run that has ended already stays as it is.\n"
                   "RUN is an id, a unique prefix of one, or 'last'.",
    .examples = "slurm-ci cancel last",
    .groups = {{"Over ssh", ssh_options}},
    .min_operands = 1,
    .max_operands = 1,
    .run = run_cancel,
};
