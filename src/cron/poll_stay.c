/* Each run keeps one engine and one reporter, whose schedules bound the questions to Slurm and
 * GitHub. The list of runs is read again now and then, since later passes add to it. */
#include "cron/poll_stay.h"

#include <math.h>

#include "base/clock.h"
#include "base/signals.h"
#include "base/text.h"
#include "cron/nightly.h"
#include "cron/state.h"
#include "engine/lease.h"

static const double LISTING_PAUSE = 2;

struct kept_run {
    struct run run;
    struct watcher *watcher; /* NULL while it is not ours to move on */
    double due;
    bool ended; /* on a full disk, its folder does not say so */
};

struct stay {
    struct cron *cron;
    VEC(struct kept_run *) runs;
    double next_listing;
    struct lock lock;
};

static void let_go(struct kept_run *kept)
{
    watcher_destroy(STEAL(kept->watcher));
}

static void stay_clear(struct stay *stay)
{
    VEC_EACH (kept, &stay->runs) {
        let_go(*kept);
        run_clear(&(*kept)->run);
        free(*kept);
    }
    free(stay->runs.items);
    lock_clear(&stay->lock);
}

/* NULL for a run that cannot be opened yet. */
static struct kept_run *find_or_open(struct stay *stay, const char *id)
{
    AUTO(run) struct run run = {0};

    VEC_EACH (kept, &stay->runs)
        if (text_same((*kept)->run.id, id))
            return *kept;
    if (run_open(&run, &stay->cron->context.store, id, NULL) < 0)
        return NULL;
    struct kept_run *kept = xcalloc(1, sizeof(*kept));
    kept->run = run;
    run = (struct run){0};
    return *VEC_PUSH(&stay->runs) = kept;
}

static void list_runs(struct stay *stay)
{
    AUTO(strv) struct strv ids = {0};

    store_active_runs(&stay->cron->context.store, &ids, NULL);
    VEC_EACH (id, &ids) {
        struct kept_run *kept = find_or_open(stay, *id);

        if (!kept)
            continue;
        if (lease_is_watched(&kept->run))
            let_go(kept);
        else if (!kept->watcher && !kept->ended && !run_is_finished(&kept->run) &&
                 engine_can_step(&kept->run))
            kept->watcher = watcher_create(&kept->run, &stay->cron->context);
    }
}

static void move_on(struct stay *stay, struct kept_run *kept)
{
    const struct result *result;
    double pause = watcher_move_on(kept->watcher, &result);

    kept->due = clock_now() + pause;
    if (result->state != STATE_FINISHED)
        return;
    cron_tell_if_refused(stay->cron, &kept->run, result);
    notify(&stay->cron->progress, "run %s: %s", kept->run.id, verdict_word(result->verdict));
    let_go(kept);
    kept->ended = true;
    /* Its issue, or the next run of its search. */
    if (text_same(kept->run.spec.origin.trigger, "nightly") ||
        text_same(kept->run.spec.origin.trigger, "bisect"))
        nightly_resume_all(stay->cron);
    stay->next_listing = 0;
}

/* Returns when there is more to do, or INFINITY if never. */
static double take_turn(struct stay *stay)
{
    double due = INFINITY;

    if (clock_now() >= stay->next_listing) {
        list_runs(stay);
        stay->next_listing = clock_now() + LISTING_PAUSE;
    }
    VEC_EACH (each, &stay->runs) {
        struct kept_run *kept = *each;

        if (kept->watcher && clock_now() >= kept->due && !signals_count())
            move_on(stay, kept);
        if (kept->watcher)
            due = fmin(due, kept->due);
    }
    return isfinite(due) || !stay->next_listing ? fmin(due, stay->next_listing) : INFINITY;
}

void poll_stay(struct cron *cron, double deadline)
{
    AUTO(stay) struct stay stay = {cron};
    AUTO_FREE char *folder = state_path(&cron->context.store, "poll", "stay");
    struct error err;

    /* The pass has said so where Slurm is missing. */
    if (clock_now() >= deadline || cron_needs_slurm(NULL) < 0)
        return;
    int taken = state_lock(&stay.lock, folder, &err);
    if (taken < 0)
        cron_fail(cron, NULL, &err);
    if (taken == 0)
        notify(&cron->progress, "an earlier pass still moves the runs on");
    while (taken > 0 && !signals_count() && clock_now() < deadline) {
        double due = take_turn(&stay);

        if (!isfinite(due))
            return;
        clock_sleep(fmax(fmin(due, deadline) - clock_now(), 0));
    }
}
