#include "cron/gc.h"

#include <dirent.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "cron/gc_caches.h"
#include "engine/baseline.h"
#include "engine/engine.h"
#include "engine/lease.h"
#include "store/history.h"
#include "store/workspace.h"
#include "watch/run_reporter.h"

enum {
    DAY = 24 * 60 * 60,
    IN_USE = DAY, /* no fetch, checkout or snapshot takes longer */
    HISTORY_KEPT = 2 * 365 * DAY,
    LAST_SEEN_KEPT = 30 * DAY,
    REPLIES_KEPT = 7 * DAY,
    REPORTS_KEPT = 30 * DAY,
    BRIEF_SECONDS = 20,
    TIDY_SECONDS = 10 * 60,
};

_Static_assert(HISTORY_KEPT > BASELINE_DAYS * DAY, "baselines come from the history");

bool gc_abandoned(struct cron *cron, struct gc *gc, struct run *run)
{
    struct error err;

    if (run_is_finished(run) || !engine_can_step(run) || !lease_has_expired(run))
        return false;
    if (!gc->dry_run && cron_cancel(cron, run, "its lease expired: nobody watches it", &err) < 0) {
        cron_fail(cron, run->id, &err);
        return true;
    }
    notify(&cron->progress, "%s run %s, which nobody watches", gc->dry_run ? "would end" : "ended",
           run->id);
    gc->done++;
    return true;
}

void gc_strays(struct cron *cron, struct gc *gc)
{
    struct error err;

    if (gc->dry_run || cluster_present(NULL) < 0)
        return;
    int count = engine_sweep(&cron->context.store, &cron->context.cluster, &err);
    if (count < 0) {
        cron_fail(cron, "cannot look for stray jobs", &err);
    } else if (count) {
        notify(&cron->progress, "cancelled %d stray job%s", count, count == 1 ? "" : "s");
        gc->done += (unsigned)count;
    }
}

void gc_tell_removal(struct cron *cron, struct gc *gc, const char *what, const char *name)
{
    notify(&cron->progress, "%s %s %s", gc->dry_run ? "would remove" : "removed", what, name);
    gc->done++;
}

/* A cancelled run may have had no room for its result. If it still has none, it is over all the
 * same, and may be just what fills the disk. */
static void finish_cancelled(struct cron *cron, struct gc *gc, struct run *run)
{
    AUTO_FREE char *mark = run_path(run, RUN_CANCEL);
    AUTO(result) struct result result = {0};
    struct error err;

    if (gc->dry_run || !file_exists(mark) || run_is_finished(run) || !engine_can_step(run) ||
        lease_is_watched(run))
        return;
    int finished = cron_advance(cron, run, WAIT_NOT, &result, &err);
    bool garbage = finished > 0 && !run_is_finished(run) &&
                   fmax(clock_wall() - file_time(mark), 0) >= (double)gc->keep;

    if (finished < 0 || (garbage && run_remove(&run->store, run->id, &err) < 0))
        cron_fail(cron, run->id, &err);
    else if (garbage)
        gc_tell_removal(cron, gc, "run", run->id);
}

void gc_jobs(struct cron *cron, struct gc *gc)
{
    AUTO(strv) struct strv ids = {0};
    struct error err;

    if (store_active_runs(&cron->context.store, &ids, &err) < 0)
        cron_fail(cron, NULL, &err);
    VEC_EACH (id, &ids) {
        AUTO(run) struct run run = {0};

        if (run_open(&run, &cron->context.store, *id, NULL) < 0)
            continue;
        unsigned failures = cron->failures;

        gc_abandoned(cron, gc, &run);
        if (cron->failures == failures)
            finish_cancelled(cron, gc, &run);
    }
    gc_strays(cron, gc);
}

/* A run that this release cannot read is left alone. So are the cluster's runs from inside a
 * sandbox, which does not read the cluster's `keep`. */
static bool run_is_garbage(const struct store *store, const char *id, long keep)
{
    AUTO_FREE char *spec = store_run_path(store, id, RUN_SPEC);
    AUTO_FREE char *result = store_run_path(store, id, RUN_RESULT);
    AUTO(run) struct run run = {0};
    double age = clock_wall() - run_id_time(id);

    if (!file_exists(spec))
        return errno == ENOENT && (age > IN_USE || file_exists(result));
    /* `keep` counts from the end. A full disk may hide that age, and must not stop us. */
    return age >= (double)keep && file_exists(result) && !(file_age(result) < (double)keep) &&
           run_open(&run, store, id, NULL) == 0 && !lease_is_watched(&run) &&
           !run_report_is_pending(&run) && !workspace_is_held(&run) &&
           (run.spec.sandbox || !current_sandbox());
}

static void remove_runs(struct cron *cron, struct gc *gc)
{
    double newest = clock_wall() - (gc->brief ? (double)gc->keep : 0);
    double deadline = gc->brief ? clock_now() + BRIEF_SECONDS : INFINITY;
    AUTO(strv) struct strv ids = {0};
    struct error err;

    if (store_runs(&cron->context.store, &ids, &err) < 0)
        cron_fail(cron, NULL, &err);
    VEC_EACH (id, &ids) {
        if (run_id_time(*id) > newest || clock_now() > deadline)
            break;
        if (!run_is_garbage(&cron->context.store, *id, gc->keep))
            continue;
        if (!gc->dry_run && run_remove(&cron->context.store, *id, &err) < 0)
            cron_fail(cron, NULL, &err);
        else
            gc_tell_removal(cron, gc, "run", *id);
    }
}

/* Removes from a folder of the store what has not been used for `age` seconds. Without `what`, it
 * does so in silence. */
static void remove_unused(struct cron *cron, struct gc *gc, const char *name, const char *what,
                          double age)
{
    AUTO_FREE char *folder = store_path(&cron->context.store, "%s", name);
    AUTO_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, NULL, alphasort);
    struct error err;

    for (int i = 0; i < count; i++) {
        AUTO_FREE struct dirent *entry = entries[i];
        AUTO_FREE char *path = path_join(folder, entry->d_name);
        AUTO_FREE char *aside = xasprintf("%s.old", path);
        bool is_draft = entry->d_name[0] == '.';

        if (text_same(entry->d_name, ".") || text_same(entry->d_name, "..") ||
            !(clock_wall() - file_time(path) >= (is_draft ? IN_USE : age)))
            continue;
        /* Renamed first, so that what is half removed is never used. */
        if (!gc->dry_run && dir_remove(rename(path, aside) == 0 ? aside : path, &err) < 0)
            cron_fail(cron, NULL, &err);
        else if (what)
            gc_tell_removal(cron, gc, what, entry->d_name);
    }
}

static bool images_are_needed(const struct store *store)
{
    AUTO(strv) struct strv ids = {0};

    if (store_active_runs(store, &ids, NULL) < 0)
        return true;
    VEC_EACH (id, &ids) {
        AUTO(run) struct run run = {0};

        if (run_open(&run, store, *id, NULL) == 0 && !run_is_finished(&run))
            VEC_EACH (job, &run.spec.plan.jobs)
                if (job->container)
                    return true;
    }
    return false;
}

/* The entries of active/ are named after a run, and those of keys/ link to one. */
static void remove_dangling(const struct store *store, const char *name)
{
    AUTO_FREE char *folder = store_path(store, "%s", name);
    AUTO(strv) struct strv names = {0};

    dir_list(folder, &names, NULL);
    VEC_EACH (entry, &names) {
        AUTO_FREE char *path = path_join(folder, *entry);
        AUTO_FREE char *target = file_link_text(path);
        const char *id = basename(text_or(target, *entry));
        AUTO_FREE char *run = store_run_path(store, id, NULL);

        /* NFS may not show a new run's folder yet. */
        if (clock_wall() - run_id_time(id) > IN_USE && !file_exists(run) && errno == ENOENT)
            unlink(path);
    }
}

/* Looking at every run and cache is too much for each pass, and each run's end does it too. */
static bool is_tidying_due(const struct cron *cron)
{
    AUTO_FREE char *stamp = store_path(&cron->context.store, STORE_TIDIED);
    long soonest = keep_workspace_soonest(&cron->context.site.keep_workspace);
    double pause = soonest > 0 ? fmin((double)soonest, TIDY_SECONDS) : TIDY_SECONDS;

    if (clock_wall() - file_time(stamp) < pause)
        return false;
    file_replace(stamp, "", NULL);
    return true;
}

void gc_files(struct cron *cron, struct gc *gc)
{
    double keep = (double)gc->keep;

    remove_runs(cron, gc);
    if (!gc->brief || gc->done || is_tidying_due(cron)) {
        gc_workspaces(cron, gc);
        gc_caches(cron, gc);
    }
    remove_unused(cron, gc, STORE_MIRRORS, "mirror", fmax(keep, IN_USE));
    if (!images_are_needed(&cron->context.store))
        remove_unused(cron, gc, STORE_IMAGES, "image", keep);
    if (gc->dry_run)
        return;
    if (!gc->brief || gc->done)
        remove_unused(cron, gc, STORE_UPLOADS, NULL, fmax(keep, IN_USE));
    remove_unused(cron, gc, STORE_REPLIES, NULL, REPLIES_KEPT);
    remove_unused(cron, gc, STORE_LAST_SEEN, NULL, fmax(keep, LAST_SEEN_KEPT));
    /* These are many, and a pass must stay short. */
    if (!gc->brief || gc->done)
        remove_unused(cron, gc, STORE_REPORTED, NULL, fmax(keep, REPORTS_KEPT));
    remove_dangling(&cron->context.store, STORE_ACTIVE);
    remove_dangling(&cron->context.store, STORE_KEYS);
    if (!current_sandbox())
        history_trim(&cron->context.store, fmax(keep, HISTORY_KEPT));
}
