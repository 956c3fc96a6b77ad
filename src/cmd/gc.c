#include "cron/gc.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cron/unattended.h"

static const struct option_spec options[] = {
    {"keep", 0, OPTION_DURATION, "DURATION", "keep finished runs this long (default: site's, 30d)"},
    {"dry-run", 0, OPTION_FLAG, NULL, "only say what would be done"},
    {0},
};

static int run(const struct args *args, struct error *err)
{
    AUTO(unattended) struct unattended self = {0};

    if (unattended_open(&self, args, err) < 0)
        return -1;
    struct gc gc = {.keep = args_number(args, "keep", self.context.site.keep),
                    .dry_run = args_has(args, "dry-run")};
    self.cron.news = say_notifier;
    gc_jobs(&self.cron, &gc);
    gc_files(&self.cron, &gc);
    if (!gc.done && !self.cron.failures && (self.verbose || gc.dry_run))
        say("there is nothing to cancel or remove");
    return unattended_status(&self);
}

const struct command gc_command = {
    .name = "gc",
    .summary = "cancel abandoned jobs and delete old runs",
    .usage = "[OPTIONS]",
    .description =
        "Cancels runs whose lease has expired, and jobs that outlived their run. Deletes the runs "
        "that finished longer ago than 'keep', and the mirrors and container images that were not "
        "used since. nightly and poll do the same.\n"
        "An unfinished run is never deleted. Results stay in the history for two years.",
    .examples = "slurm-ci gc --dry-run\n"
                "slurm-ci gc --keep 7d",
    .groups = {{"Options", options}},
    .run = run,
};
