#include "cron/poll.h"
#include "base/clock.h"
#include "cli/command.h"
#include "cmd/options.h"
#include "cron/poll_stay.h"

static const struct option_spec options[] = {
    {"for", 0, OPTION_DURATION, "DURATION", "keep moving unfinished runs on for this long"},
    {0},
};

static int run(const struct args *args, struct error *err)
{
    AUTO(cron) struct cron cron = {0};
    double deadline = clock_now() + (double)args_number(args, "for", 0);

    if (cron_open(&cron, args_has(args, "verbose"), err) < 0 || poll_pass(&cron, err) < 0)
        return -1;
    poll_stay(&cron, deadline);
    return cron_status(&cron);
}

const struct command poll_command = {
    .name = "poll",
    .summary = "for cron: move detached runs on, and start runs for what is new on GitHub",
    .usage = "[OPTIONS]",
    .description =
        "Makes one pass and exits. It moves on each run that nobody watches, and sends the reports "
        "that are pending. For the site file's repositories it starts a run for each new head of a "
        "followed branch or pull request, for each entry of a merge queue, and for each "
        "'/slurm-ci run' or '/slurm-ci rerun' comment. It obeys '/slurm-ci cancel' too.\n"
        "With --for it then stays while runs are unfinished, so that a job starts as soon as those "
        "that it needs have passed.\n"
        "It may overlap with itself and be killed at any moment. Off a terminal it prints only "
        "trouble. It exits with 125 if a part of the pass failed, whatever the runs' verdicts.",
    .examples = "slurm-ci poll --verbose\n"
                "echo '*/2 * * * * slurm-ci poll --for 110s'  # a line for crontab -e",
    .groups = {{"Options", options}, {"Messages", cron_options}},
    .run = run,
};
