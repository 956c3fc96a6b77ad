#include "cron/gc.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cmd/options.h"

static const struct option_spec options[] = {
    {"keep", 0, OPTION_DURATION, "DURATION", "keep finished runs this long (default: site's, 30d)"},
    {"dry-run", 0, OPTION_FLAG, NULL, "only say what would be done"},
    {0},
};

static int run(const struct args *args, struct error *err)
{
    AUTO(cron) struct cron cron = {0};

    if (cron_open(&cron, false, err) < 0)
        return -1;
    struct gc gc = {.keep = args_number(args, "keep", cron.context.site.keep),
                    .dry_run = args_has(args, "dry-run")};
    cron.progress = say_notifier;
    gc_jobs(&cron, &gc);
    gc_files(&cron, &gc);
    if (!gc.done && !cron.failures && (cron.verbose || gc.dry_run))
        say("there is nothing to cancel or remove");
    return cron_status(&cron);
}

const struct command gc_command = {
    .name = "gc",
    .summary = "cancel abandoned jobs and delete old runs",
    .usage = "[OPTIONS]",
    .description =
        "Cancels runs whose lease has expired, and jobs that outlived their run. Deletes the runs "
        "that finished longer ago than 'keep', and the mirrors, container images and caches that "
        "were not "
        "used since. Applies 'keep-workspace' and 'limits.cache'. nightly and poll do the same.\n"
        "An unfinished run is never deleted. Results stay in the history for two years.",
    .examples = "slurm-ci gc --dry-run\n"
                "slurm-ci gc --keep 7d",
    .groups = {{"Options", options}},
    .run = run,
};
