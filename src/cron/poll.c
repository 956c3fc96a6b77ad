#include "cron/poll.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/text.h"
#include "cron/gc.h"
#include "cron/last_seen.h"
#include "cron/nightly.h"
#include "cron/poll_cancel.h"
#include "cron/poll_request.h"
#include "cron/poll_scan.h"
#include "cron/state.h"
#include "engine/engine.h"
#include "engine/lease.h"

enum {
    STARTING_SECONDS = 60, /* for each repository; what is left waits for the next pass */
    SWEEP_EVERY = 60 * 60
};

/* Returns whether any run may have a job in Slurm. */
static bool move_runs_on(struct cron *cron, struct gc *gc)
{
    AUTO(strv) struct strv ids = {0};
    bool busy = false;
    struct error err;

    if (store_active_runs(&cron->context.store, &ids, &err) < 0)
        cron_fail(cron, NULL, &err);
    VEC_EACH (id, &ids) {
        AUTO(run) struct run run = {0};
        AUTO(result) struct result result = {0};

        if (signals_count() || run_open(&run, &cron->context.store, *id, NULL) < 0 ||
            lease_is_watched(&run))
            continue;
        bool was_finished = run_result(&run, &result, NULL) > 0;
        if (!was_finished && !engine_can_step(&run))
            continue;
        busy |= !was_finished;
        if (gc_abandoned(cron, gc, &run))
            continue;
        int finished = cron_advance(cron, &run, WAIT_NOT, &result, &err);
        if (finished < 0)
            cron_fail(cron, *id, &err);
        else if (finished && !was_finished)
            notify(&cron->progress, "run %s: %s", *id, verdict_word(result.verdict));
    }
    return busy;
}

static int follow_repository(struct cron *cron, const struct repository *repository,
                             struct error *err)
{
    AUTO(poll_state) struct poll_state poll = {0};

    if (poll_state_open(&poll, cron, repository, err) < 0)
        return -1;
    if (!poll.remote.reports)
        return fail(err, "there is no token to report with; set github in the site file");
    /* A token that may not read comments, say, must not stop the pushes. */
    bool scanned = poll_scan(&poll, err) == 0;
    bool is_down = !scanned && error_is_temporary(err);
    if (!scanned)
        cron_fail(cron, repository->name, err);
    if (poll_state_save(&poll, err) < 0)
        return -1;
    if (is_down)
        return 0;
    poll_cancel_outdated(&poll);

    double deadline = clock_now() + STARTING_SECONDS;
    VEC_EACH (item, &poll.state.requests)
        if (!signals_count() && clock_now() < deadline &&
            poll_request_advance(&poll, item, err) < 0)
            return -1;
    poll_state_compact(&poll);
    return poll_state_save(&poll, err);
}

int poll_pass(struct cron *cron, struct error *err)
{
    AUTO_FREE char *folder = state_path(&cron->context.store, "poll", NULL);
    AUTO_FREE char *swept = state_path(&cron->context.store, "poll", "swept");
    AUTO(lock) struct lock lock = {0};
    struct gc gc = {.keep = cron->context.site.keep, .brief = true};
    struct error why;

    if (store_make(&cron->context.store, STORE_CRON, err) < 0)
        return -1;
    int taken = state_lock(&lock, folder, err);
    if (taken == 0)
        notify(&cron->progress, "another pass is at work");
    /* On a full disk, that is what makes room again. */
    if (taken < 0)
        gc_files(cron, &gc);
    if (taken <= 0)
        return taken;
    if (last_seen_note(&cron->context.store, NULL, &why) < 0)
        cron_fail(cron, NULL, &why);

    bool busy = move_runs_on(cron, &gc);
    VEC_EACH (repository, &cron->context.site.repositories)
        if (!signals_count() && follow_repository(cron, repository, &why) < 0)
            cron_fail(cron, repository->name, &why);
    nightly_resume_all(cron);
    if (signals_count())
        return 0;
    if (busy && !(file_age(swept) < SWEEP_EVERY) && file_replace(swept, "", NULL) == 0)
        gc_strays(cron, &gc);
    gc_files(cron, &gc);
    return 0;
}
