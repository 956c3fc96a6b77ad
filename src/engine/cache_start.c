/* A build tool notices one thing only: a file that is newer than what was made from it. So a job
 * starts warm only where all that has changed can be put that way. Where a source is gone, a link
 * leads elsewhere or a built file is dated in the future, it starts from a plain copy. */
#include "engine/cache_start.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "archive/copy.h"
#include "archive/update.h"
#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/keys.h"
#include "base/lock.h"
#include "base/signals.h"
#include "base/text.h"
#include "engine/cache_end.h"
#include "engine/cache_key.h"
#include "engine/workspace_history.h"
#include "plan/cache.h"
#include "store/cache_scope.h"
#include "store/workspace.h"

enum {
    CLOCK_PATIENCE = 3, /* seconds that we wait for the server's clock to pass a node's */
    LOCK_PATIENCE = 120,
};
static const double PAUSE = 0.01;

struct start {
    const struct run *run;
    const char *source;
    struct file_index sources;
    struct cache_key key;
    struct lasting lasting;
    char *earlier_run;     /* that left it; NULL for a new one */
    struct strv cut_short; /* see cache_end.h */
    struct keys new_names; /* of the files that the earlier run had not, without their folders */
    struct cache_result result;
};

static void start_clear(struct start *start)
{
    file_index_clear(&start->sources);
    cache_key_clear(&start->key);
    lasting_clear(&start->lasting);
    free(start->earlier_run);
    strv_clear(&start->cut_short);
    keys_clear(&start->new_names);
    free(start->result.reason);
}

static char *why_not_free(const struct store *store, const struct lasting *lasting)
{
    if (!store_run_is_over(store, lasting->run))
        return xasprintf("run %s is still using the workspace", lasting->run);
    if (lasting->state == LASTING_SPOILT)
        return xasprintf("the workspace of run %s was set aside, by a shell, --no-cache or a rerun "
                         "with other settings",
                         lasting->run);
    return xasprintf("a job of run %s did not end by itself", lasting->run);
}

/* Takes the last used one that is free and has our settings. Without one, leaves the reason. */
static bool take_free(struct start *start)
{
    AUTO(lastings) struct lastings list = {0};
    AUTO_FREE char *changed = NULL;

    lasting_list(&list, start->key.family);
    VEC_EACH (lasting, &list) {
        if (lasting->state == LASTING_GONE || !lasting->used)
            continue;
        AUTO_FREE char *difference = cache_key_difference(&start->key, lasting->folder);
        AUTO_FREE char *earlier = xstrdup(lasting->run);

        if (difference && !changed)
            changed = xasprintf("%s has changed since run %s", difference, earlier);
        if (difference)
            continue;
        if (lasting->state == LASTING_FREE &&
            lasting_change(lasting, LASTING_HELD, start->run->id)) {
            lasting_read(&start->lasting, lasting->folder);
            start->earlier_run = STEAL(earlier);
            return true;
        }
        if (!start->result.reason)
            start->result.reason = why_not_free(&start->run->store, lasting);
    }
    AUTO_FREE char *scope = cache_scope_words(&start->run->spec.origin);
    if (!start->result.reason)
        start->result.reason =
            changed ? STEAL(changed) : xasprintf("no run %s has left a workspace", scope);
    return false;
}

/* --no-cache is the cure for a bad cache, so none of its kind may come back later. */
static void spoil_free(const struct start *start)
{
    AUTO(lastings) struct lastings list = {0};

    lasting_list(&list, start->key.family);
    VEC_EACH (lasting, &list) {
        AUTO_FREE char *run = xstrdup(lasting->run);

        if (lasting->state == LASTING_FREE)
            lasting_change(lasting, LASTING_SPOILT, run);
    }
}

/* Fails for a change that no time can show. */
static int check_change(const struct list_entry *then, const struct list_entry *now,
                        struct error *why)
{
    if (!now || list_entry_is_file(now) != list_entry_is_file(then))
        return fail(why, "'%.200s' is gone, and what was built from it might be left", then->path);
    if (!list_entry_is_file(now) && !text_same(now->content, then->content))
        return fail(why, "the link '%.200s' leads elsewhere, which no build notices", then->path);
    return 0;
}

static int compare_with_earlier_sources(struct start *start, struct error *why)
{
    AUTO_FREE char *path = path_join(start->lasting.folder, LASTING_SOURCES);
    AUTO_FREE bool *known = xcalloc(start->sources.count, sizeof(*known));
    AUTO(buf) struct buf list = {0};
    struct list_entry then;
    size_t at = 0;
    int found = file_read(path, (size_t)FILE_LISTS * FILE_LIST_BYTES_MAX, &list, why);

    while (found >= 0 && (found = file_list_next(&list, &at, &then, why)) > 0) {
        const struct list_entry *now = file_index_find(&start->sources, then.path);

        if (check_change(&then, now, why) == 0)
            known[now - start->sources.items] = true;
        else if (then.kind != ENTRY_FOLDER)
            return -1;
    }
    VEC_EACH (entry, &start->sources) {
        const char *name = basename(entry->path);

        if (!known[entry - start->sources.items] && entry->kind != ENTRY_FOLDER)
            keys_number(&start->new_names, &name, 1, true);
    }
    return found;
}

/* A new header may hide one of its name, and only what depends on that one would notice. */
static bool renews(void *context, const struct list_entry *entry)
{
    const char *name = basename(entry->path);

    return keys_number(&((struct start *)context)->new_names, &name, 1, false) != UNKNOWN;
}

/* With git-history, the sources' own .git is made anew. One that a build has cloned may stay. */
static bool is_history(const struct start *start, const char *path)
{
    if (!start->run->spec.plan.git_history)
        return false;
    AUTO_FREE char *framed = xasprintf("/%s/", path);
    char *git = strstr(framed, "/.git/");
    if (git)
        *git = '\0';
    return git && (git == framed || file_index_find(&start->sources, framed + 1));
}

static bool keeps(void *context, const char *path, bool is_folder)
{
    const struct start *start = context;

    if (!cache_patterns_match(&start->key.paths, path, true) || is_history(start, path))
        return false;
    return is_folder || (!cache_patterns_match(&start->key.reports, path, false) &&
                         !cache_is_cut_short(&start->cut_short, path));
}

static int open_source(void *context, const struct list_entry *entry)
{
    AUTO_FREE char *path = path_join(((const struct start *)context)->source, entry->path);

    return file_open_untrusted(path);
}

/* The file server's time, once that is later than all that is kept. A time in the future would make
 * Ninja give up, and make pass over what it builds next. */
static int await_later_time(const struct update *update, struct timespec *now, struct error *why)
{
    double deadline = clock_now() + CLOCK_PATIENCE;
    struct stat status;

    for (;; clock_sleep(PAUSE)) {
        if (utimensat(AT_FDCWD, update->root, NULL, 0) < 0 || stat(update->root, &status) < 0)
            return fail_errno(why, "cannot write in '%s'", update->root);
        *now = status.st_mtim;
        double ahead = update->newest - clock_seconds(*now);
        if (ahead < 0)
            return 0;
        if (clock_now() + ahead > deadline)
            return fail(why, "'%.200s' is dated %s in the future; is a node's clock wrong?",
                        update->newest_path, duration_text(ahead).text);
    }
}

static int bring_up_to_date(struct start *start, struct error *why)
{
    AUTO_FREE char *files = lasting_files(&start->lasting);
    AUTO(update)
    struct update update = {files,
                            &start->sources,
                            start,
                            open_source,
                            .from_folder = true,
                            .keeps = keeps,
                            .renews = renews,
                            .untouched_since = start->lasting.used};
    struct timespec now = {0};

    cache_read_cut_short(start->lasting.folder, &start->cut_short);
    if (compare_with_earlier_sources(start, why) < 0 || update_remove(&update, why) < 0 ||
        await_later_time(&update, &now, why) < 0 || update_add(&update, now, why) < 0)
        return -1;
    start->result.warm = true;
    replace(&start->result.reason,
            xasprintf("%ld file%s changed since run %s", update.added,
                      update.added == 1 ? " has" : "s have", start->earlier_run));
    return 0;
}

/* The path stays, since ccache and its like know a file by it. gc removes what is put aside. */
static int copy_afresh(const struct start *start, struct error *err)
{
    const struct run *run = start->run;
    AUTO_FREE char *files = lasting_files(&start->lasting);
    AUTO_FREE char *aside = xasprintf("%s/%s" ASIDE_ENDING, start->lasting.folder, run->id);

    if (rename(files, aside) < 0 && dir_remove(files, err) < 0)
        return -1;
    return tree_copy(start->source, files, run->store.home, err);
}

static int fill(struct start *start, struct error *err)
{
    struct error why;

    if (start->run->spec.plan.no_cache) {
        spoil_free(start);
        start->result.reason = xstrdup("--no-cache was given");
    }
    if (start->run->spec.plan.no_cache || !take_free(start)) {
        if (lasting_make(&start->lasting, start->key.family, start->run->id, err) < 0)
            return -1;
        return copy_afresh(start, err);
    }
    if (bring_up_to_date(start, &why) == 0)
        return 0;
    if (why.kind == ERROR_STOPPED)
        return fail_from(err, &why);
    replace(&start->result.reason, xstrdup(why.text));
    return copy_afresh(start, err);
}

/* Jobs that share the workspace each have a supervisor. */
static int await_turn(struct lock *lock, const struct run *run, const struct job *job,
                      struct error *err)
{
    AUTO_FREE char *copies = run_path(run, RUN_COPIES);
    AUTO_FREE char *name = xasprintf(COPY_LOCK, job->workspace);
    struct lock_rules rules = {name, .patience = LOCK_PATIENCE};
    int taken = dir_make(copies, 0700, err);

    while (taken == 0 && (taken = lock_take(lock, copies, &rules, err)) == 0) {
        if (signals_count())
            return fail_as(err, ERROR_STOPPED, "stopped");
        clock_sleep(5 * PAUSE);
    }
    dir_refresh(copies);
    return taken;
}

int cache_start(const struct run *run, const struct job *job, const char *source, struct error *err)
{
    AUTO(start) struct start start = {run, source};
    AUTO(lasting) struct lasting taken = {0};
    AUTO(lock) struct lock lock = {0};

    if (await_turn(&lock, run, job, err) < 0)
        return -1;
    if (workspace_lasting(run, job, &taken))
        return 0;
    if (file_index_of_folder(&start.sources, source, run->store.home, err) < 0)
        return -1;
    cache_key_make(&start.key, run, job, source, &start.sources);
    if (fill(&start, err) < 0)
        return -1;
    AUTO_FREE char *files = lasting_files(&start.lasting);
    if (workspace_history_add(run, source, files, err) < 0)
        return -1;
    if (start.key.unmatched)
        replace(&start.result.reason, xasprintf("%s; nothing matches the key file '%s'",
                                                start.result.reason, start.key.unmatched));
    AUTO_FREE char *sources = path_join(start.lasting.folder, LASTING_SOURCES);
    cache_forget_cut_short(start.lasting.folder);
    if (cache_key_save(&start.key, start.lasting.folder, err) < 0 ||
        file_index_save(&start.sources, sources, err) < 0)
        return -1;
    return workspace_attach(run, job, &start.lasting, &start.result, err);
}
