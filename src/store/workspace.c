#include "store/workspace.h"

#include <string.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"
#include "base/text.h"
#include "store/users.h"

bool workspace_lasting(const struct run *run, const struct job *job, struct lasting *lasting)
{
    AUTO_FREE char *link = job->lasting ? run_copy_path(run, job->workspace) : NULL;
    AUTO_FREE char *files = link ? file_link_text(link) : NULL;
    AUTO_FREE char *folder = files ? path_folder(files) : NULL;

    if (folder)
        lasting_read(lasting, folder);
    return lasting->state != LASTING_GONE && text_same(lasting->run, run->id);
}

bool workspace_is_gone(const struct store *store, const char *id)
{
    AUTO_FREE char *folder = store_run_path(store, id, NULL);
    AUTO_FREE char *mark = mark_get(folder, RUN_FILES_REMOVED);

    return mark || !file_exists(folder);
}

/* The run that has the folder inside its own, or NULL. A rerun may work in an earlier one's. */
static char *owner_of(const struct store *store, const char *folder)
{
    AUTO_FREE char *runs = store_path(store, STORE_RUNS);
    const char *inside = path_below(folder, runs);

    return inside ? xstrndup(inside, strcspn(inside, "/")) : NULL;
}

bool workspace_has_files(const struct run *run, const struct job *job)
{
    AUTO_FREE char *folder = run_workspace(run, job);
    AUTO(lasting) struct lasting lasting = {0};

    if (!file_exists(folder))
        return false;
    if (job->lasting)
        return workspace_lasting(run, job, &lasting);
    AUTO_FREE char *owner = owner_of(&run->store, folder);
    return !owner || !workspace_is_gone(&run->store, owner);
}

static char *start_path(const struct run *run, const struct job *job)
{
    return run_path(run, RUN_COPIES "/" COPY_START, job->workspace);
}

static int link_copy(const struct run *run, const struct job *job, const char *files,
                     struct error *err)
{
    AUTO_FREE char *copies = run_path(run, RUN_COPIES);
    AUTO_FREE char *link = run_copy_path(run, job->workspace);

    if (dir_make(copies, 0700, err) < 0)
        return -1;
    if (symlink(files, link) < 0 && !file_exists(link))
        return fail_errno(err, "cannot make '%s'", link);
    return 0;
}

int workspace_attach(const struct run *run, const struct job *job, const struct lasting *lasting,
                     const struct cache_result *start, struct error *err)
{
    AUTO_FREE char *copies = run_path(run, RUN_COPIES);
    AUTO_FREE char *path = start_path(run, job);
    AUTO_FREE char *files = lasting_files(lasting);

    if (dir_make(copies, 0700, err) < 0 || shape_save(&cache_result_shape, start, path, err) < 0)
        return -1;
    return link_copy(run, job, files, err);
}

void workspace_start(const struct run *run, const struct job *job, struct cache_result *start)
{
    AUTO_FREE char *path = job->lasting ? start_path(run, job) : NULL;

    *start = (struct cache_result){0};
    if (path)
        shape_load(&cache_result_shape, start, path, NULL);
    else
        start->reason = xstrdup(run->spec.plan.uncached);
}

static bool hold_lasting(const struct run *run, const struct job *job, const struct run *heir)
{
    AUTO(lasting) struct lasting lasting = {0};
    AUTO(lasting) struct lasting inherited = {0};

    if (workspace_lasting(heir, job, &inherited))
        return true;
    if (!workspace_lasting(run, job, &lasting))
        return false;
    AUTO_FREE char *reason = xasprintf("it has the files of run %s as they stand", run->id);
    return lasting_change(&lasting, lasting.state == LASTING_FREE ? LASTING_HELD : LASTING_SPOILT,
                          heir->id) &&
           workspace_attach(heir, job, &lasting, &(struct cache_result){true, reason}, NULL) == 0;
}

/* Returns the folder of the run that the job's files belong to, which now has that user. This comes
 * before any look at them, since workspace_remove() looks for users after it has set its mark. */
static char *add_user(const struct run *run, const struct job *job, const struct run *user)
{
    AUTO_FREE char *folder = run_workspace(run, job);
    AUTO_FREE char *owner = owner_of(&run->store, folder);
    char *owners_folder = store_run_path(&run->store, text_or(owner, run->id), NULL);

    if (file_exists(owners_folder))
        users_add(owners_folder, user->id);
    return owners_folder;
}

bool workspace_hold(const struct run *run, const struct job *job, const struct run *heir)
{
    AUTO_FREE char *owners_folder = add_user(run, job, heir);
    AUTO_FREE char *entered = mark_get(owners_folder, RUN_ENTERED);
    AUTO_FREE char *folder = run_workspace(run, job);

    if (entered)
        return false;
    if (job->lasting)
        return hold_lasting(run, job, heir);
    return workspace_has_files(run, job) &&
           (!job->workspace || link_copy(heir, job, folder, NULL) == 0);
}

bool workspace_lend(const struct run *run, const struct job *job, const struct run *shell)
{
    AUTO_FREE char *owners_folder = add_user(run, job, shell);
    AUTO(lasting) struct lasting lasting = {0};

    if (!mark_set(owners_folder, RUN_ENTERED, "-"))
        return false;
    if (!job->lasting)
        return workspace_has_files(run, job);
    return workspace_lasting(run, job, &lasting) &&
           lasting_change(&lasting, LASTING_SPOILT, run->id);
}

bool workspace_is_held(const struct run *run)
{
    return users_remain(&run->store, run->folder);
}

void workspace_give_back(const struct run *run, const struct run *heir)
{
    VEC_EACH (job, &heir->spec.plan.jobs) {
        AUTO(lasting) struct lasting lasting = {0};

        if (workspace_lasting(heir, job, &lasting))
            lasting_change(&lasting, lasting.state == LASTING_HELD ? LASTING_FREE : LASTING_SPOILT,
                           run->id);
    }
}

int workspace_remove(const struct run *run, struct error *err)
{
    AUTO_FREE char *mark = run_path(run, RUN_FILES_REMOVED);
    AUTO_FREE char *copies = run_path(run, RUN_COPIES);
    AUTO(strv) struct strv paths = {0};
    AUTO(strv) struct strv names = {0};

    if (!mark_set(run->folder, RUN_FILES_REMOVED, "-"))
        return fail_errno(err, "cannot write '%s'", mark);
    if (workspace_is_held(run))
        return unlink(mark) < 0 ? fail_errno(err, "cannot remove '%s'", mark) : 0;
    strv_push_owned(&paths, run_path(run, RUN_WORKSPACE));
    strv_push_owned(&paths, run_path(run, RUN_CACHE));
    dir_list(copies, &names, NULL);
    VEC_EACH (name, &names)
        strv_push_owned(&paths, path_join(copies, *name));
    VEC_EACH (path, &paths) {
        AUTO_FREE char *lasting = file_link_text(*path);

        if (!lasting && dir_remove(*path, err) < 0)
            return -1;
    }
    return 0;
}
