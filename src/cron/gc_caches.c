#include "cron/gc_caches.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <unistd.h>

#include "archive/tree.h"
#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "store/users.h"
#include "store/workspace.h"

enum {
    SPARES_MAX = 3,           /* free workspaces of one family */
    MAKING_SECONDS = 60 * 60, /* how long a new folder may lack its mark */
};

/* A lasting workspace or a $SLURM_CI_CACHE that nobody uses. */
struct idle {
    struct lasting lasting; /* of the latter, only `folder` and `used` */
    bool reusable;
    long bytes;
};

struct census {
    struct cron *cron;
    struct gc *gc;
    const struct store *store;
    VEC(struct idle) idle;
    long bytes; /* of all, those in use too; counted only with a limit */
};

static void census_clear(struct census *census)
{
    VEC_EACH (idle, &census->idle)
        lasting_clear(&idle->lasting);
    free(census->idle.items);
}

static bool are_files_due(const struct run *run, const struct keep_workspace *keep)
{
    AUTO_FREE char *path = run_path(run, RUN_RESULT);
    AUTO(result) struct result result = {0};
    double age = fmax(clock_wall() - file_time(path), 0);

    if (run_result(run, &result, NULL) <= 0)
        return false;
    long seconds = verdict_is_bad(result.verdict) ? keep->failed : keep->passed;
    VEC_EACH (job, &result.jobs)
        if (verdict_is_bad(job->verdict))
            seconds = keep->failed;
    return seconds != UNKNOWN && age >= (double)seconds;
}

/* A sandbox does not read the cluster's site file. */
static bool may_remove_files(const struct run *run)
{
    return (run->spec.sandbox || !current_sandbox()) && !workspace_is_held(run);
}

void gc_workspaces(struct cron *cron, struct gc *gc)
{
    const struct keep_workspace *keep = &cron->context.site.keep_workspace;
    const struct store *store = &cron->context.store;
    long soonest = keep_workspace_soonest(keep);
    AUTO(strv) struct strv ids = {0};
    struct error err;

    if (soonest == UNKNOWN || store_runs(store, &ids, NULL) < 0)
        return;
    VEC_EACH (id, &ids) {
        AUTO(run) struct run run = {0};

        if (soonest && clock_wall() - run_id_time(*id) < (double)soonest)
            break;
        if (workspace_is_gone(store, *id) || run_open(&run, store, *id, NULL) < 0 ||
            !are_files_due(&run, keep) || !may_remove_files(&run))
            continue;
        AUTO_FREE char *copies = run_path(&run, RUN_COPIES);
        bool has_any = path_below(run.spec.workspace, run.folder) || file_exists(copies);
        if (!gc->dry_run && workspace_remove(&run, &err) < 0)
            cron_fail(cron, *id, &err);
        else if (has_any)
            gc_tell_removal(cron, gc, "the workspace of run", *id);
    }
}

static void remove_folder(struct census *census, const char *folder)
{
    struct error err;

    if (!census->gc->dry_run && dir_remove(folder, &err) < 0)
        cron_fail(census->cron, NULL, &err);
}

/* Returns whether no run has come first. */
static bool remove_cache(struct census *census, struct lasting *lasting)
{
    AUTO_FREE char *run = xstrdup(lasting->run);
    AUTO_FREE char *aside = xasprintf("%s" ASIDE_ENDING, lasting->folder);

    if (!census->gc->dry_run && (run ? !lasting_change(lasting, LASTING_GONE, run)
                                     : users_remain(census->store, lasting->folder)))
        return false;
    if (!census->gc->dry_run && rename(lasting->folder, aside) == 0)
        remove_folder(census, aside);
    else
        remove_folder(census, lasting->folder);
    gc_tell_removal(census->cron, census->gc, "cache",
                    path_below(lasting->folder, census->store->home));
    return true;
}

/* Measured once after each use. One that is in use counts as it was before. */
static long size_of(const struct census *census, const struct lasting *lasting, bool in_use)
{
    AUTO_FREE char *path = path_join(lasting->folder, LASTING_SIZE);
    AUTO_FREE char *files = lasting_files(lasting);
    AUTO(buf) struct buf known = {0};
    struct tree_size size = {0};

    if (census->cron->context.site.limits.cache == UNKNOWN)
        return 0;
    file_read(path, 100, &known, NULL);
    AUTO_FREE char *use = xasprintf("%s %.6f", text_or(lasting->run, "-"), lasting->used);
    char *rest;
    size.bytes = strtol(buf_text(&known), &rest, 10);
    if (in_use || (*rest && text_same(rest + 1, use)))
        return size.bytes;
    AUTO_CLOSE int fd = tree_open_folder(AT_FDCWD, files);
    size.bytes = 0;
    tree_measure(fd, &size);
    AUTO_FREE char *text = xasprintf("%ld %s", size.bytes, use);
    if (!census->gc->dry_run)
        file_replace(path, text, NULL);
    return size.bytes;
}

/* Takes over `lasting`. */
static void count(struct census *census, struct lasting *lasting, bool in_use, bool reusable)
{
    long bytes = size_of(census, lasting, in_use);

    census->bytes += bytes;
    if (in_use)
        return;
    *VEC_PUSH(&census->idle) = (struct idle){*lasting, reusable, bytes};
    *lasting = (struct lasting){0};
}

static bool is_old(const struct census *census, const struct lasting *lasting)
{
    return fmax(clock_wall() - lasting->used, 0) >= (double)census->gc->keep;
}

/* What was put aside for a cold start, or by a removal that was cut short. */
static void remove_asides(struct census *census, const char *folder)
{
    AUTO(strv) struct strv names = {0};

    dir_list(folder, &names, NULL);
    VEC_EACH (name, &names) {
        AUTO_FREE char *path = path_join(folder, *name);

        if (text_ends(*name, ASIDE_ENDING))
            remove_folder(census, path);
    }
}

/* One that no run can start from is as much its run's as any other workspace. */
static void look_at_lasting(struct census *census, struct lasting *lasting, long *spares)
{
    const struct store *store = census->store;
    AUTO_FREE char *run = store_run_path(store, lasting->run, NULL);
    bool is_free = lasting->state == LASTING_FREE;

    remove_asides(census, lasting->folder);
    if ((!is_free && !store_run_is_over(store, lasting->run)) || users_remain(store, run))
        count(census, lasting, true, false);
    else if (is_free ? is_old(census, lasting) || ++*spares > SPARES_MAX
                     : !lasting->used || workspace_is_gone(store, lasting->run))
        remove_cache(census, lasting);
    else
        count(census, lasting, false, is_free);
}

static void look_at_family(struct census *census, const char *family)
{
    AUTO(lastings) struct lastings list = {0};
    long spares = 0;

    remove_asides(census, family);
    lasting_list(&list, family);
    VEC_EACH (lasting, &list) {
        if (lasting->state != LASTING_GONE)
            look_at_lasting(census, lasting, &spares);
        else if (lasting->run || clock_wall() - file_time(lasting->folder) > MAKING_SECONDS)
            remove_folder(census, lasting->folder);
    }
    if (!census->gc->dry_run)
        rmdir(family); /* if it is empty */
}

static void look_at_shared(struct census *census, const char *folder)
{
    AUTO(lasting) struct lasting shared = {xstrdup(folder)};
    bool in_use = users_remain(census->store, folder);

    shared.used = users_prune(census->store, folder);
    if (!in_use && !shared.used && clock_wall() - file_time(folder) < MAKING_SECONDS)
        return;
    if (!in_use && is_old(census, &shared))
        remove_cache(census, &shared);
    else
        count(census, &shared, in_use, true);
}

static void look_at_each(struct census *census, const char *name,
                         void (*look)(struct census *, const char *))
{
    AUTO_FREE char *top = store_path(census->store, "%s", name);
    AUTO(strv) struct strv names = {0};

    remove_asides(census, top);
    dir_list(top, &names, NULL);
    VEC_EACH (entry, &names) {
        AUTO_FREE char *folder = path_join(top, *entry);

        look(census, folder);
    }
}

static int by_worth(const void *left, const void *right)
{
    const struct idle *a = left;
    const struct idle *b = right;

    if (a->reusable != b->reusable)
        return a->reusable - b->reusable;
    return (a->lasting.used > b->lasting.used) - (a->lasting.used < b->lasting.used);
}

void gc_caches(struct cron *cron, struct gc *gc)
{
    AUTO(census) struct census census = {cron, gc, &cron->context.store};
    long limit = cron->context.site.limits.cache;

    look_at_each(&census, STORE_CACHES, look_at_family);
    look_at_each(&census, STORE_SHARED_CACHES, look_at_shared);
    if (limit == UNKNOWN || !census.idle.count)
        return;
    qsort(census.idle.items, census.idle.count, sizeof(*census.idle.items), by_worth);
    VEC_EACH (idle, &census.idle)
        if (census.bytes > limit && idle->bytes && remove_cache(&census, &idle->lasting))
            census.bytes -= idle->bytes;
}
