#include "watch/publish_try.h"
#include "cli/command.h"

static int run_publish_try(const struct args *args, struct error *err)
{
    char **words = args->operands.items;
    AUTO(site) struct site site = {0};
    AUTO(run) struct run run = {0};

    if (site_load(&site, err) < 0 || run_open(&run, &(struct store){words[0]}, words[1], err) < 0)
        return -1;
    return publish_try_main(&run, &site, err);
}

const struct command publish_try_command = {
    .name = PUBLISH_TRY_COMMAND,
    .summary = "publish a run's files in the background",
    .usage = "STATE-FOLDER RUN",
    .description = "slurm-ci starts this itself. It is no part of the interface.",
    .examples = "",
    .min_operands = 2,
    .max_operands = 2,
    .run = run_publish_try,
};
