#include "engine/tidy.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/daemon.h"
#include "base/lock.h"
#include "cli/command.h"
#include "cron/gc_caches.h"

static const struct lock_rules rules = {STORE_TIDY_LOCK, .patience = 120};
static const struct lock_rules next_rules = {STORE_TIDY_LOCK ".next", .patience = 120};

/* One at work may have passed our run by, so one more waits behind it; a third is not needed. */
static int tidy(struct daemon *daemon, void *context, struct error *err)
{
    struct cron *cron = context;
    struct gc gc = {.keep = cron->context.site.keep};
    AUTO(lock) struct lock next = {0};
    AUTO(lock) struct lock lock = {0};

    prctl(PR_SET_NAME, "slurm-ci");
    daemon_ready(daemon);
    if (chdir("/") < 0 || lock_take(&next, cron->context.store.home, &next_rules, err) <= 0)
        return 0;
    int taken;
    while ((taken = lock_take(&lock, cron->context.store.home, &rules, err)) == 0)
        clock_sleep(0.25);
    lock_clear(&next);
    if (taken > 0) {
        gc_workspaces(cron, &gc);
        gc_caches(cron, &gc);
    }
    return 0;
}

static int run(const struct args *args, struct error *err)
{
    AUTO(cron) struct cron cron = {.context.store.home = xstrdup(args->operands.items[0])};

    if (site_load_file(&cron.context.site, args->operands.items[1], err) < 0)
        return -1;
    return daemon_start(tidy, &cron, err);
}

const struct command tidy_command = {
    .name = TIDY_COMMAND,
    .summary = "remove old workspaces and caches in the background",
    .usage = "STATE-FOLDER [SITE-FILE]",
    .description = "slurm-ci starts this itself. It is no part of the interface.",
    .examples = "",
    .min_operands = 1,
    .max_operands = 2,
    .run = run,
};
