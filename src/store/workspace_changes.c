#include "store/workspace_changes.h"

#include <fts.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/tree.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

enum {
    NAMES_BYTES_MAX = 64 << 20,
    COLLECTING_SECONDS = 2
};

bool workspace_is_in_place(const struct run *run)
{
    AUTO_FREE char *runs = store_path(&run->store, STORE_RUNS);

    return run->spec.workspace && !path_below(run->spec.workspace, runs);
}

static bool is_our_output(int folder, const char *name)
{
    struct stat file;
    struct stat stream;

    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
        if (fstat(fd, &stream) == 0 && S_ISREG(stream.st_mode) &&
            fstatat(folder, name, &file, 0) == 0 && file.st_dev == stream.st_dev &&
            file.st_ino == stream.st_ino)
            return true;
    return false;
}

void workspace_note_names(const struct run *run)
{
    AUTO_CLOSE int folder =
        workspace_is_in_place(run) ? tree_open_below(run->spec.workspace, "") : -1;
    AUTO_FREE char *path = run_path(run, RUN_WORKSPACE_NAMES);
    AUTO(strv) struct strv names = {0};
    AUTO(buf) struct buf text = {0};

    if (folder < 0 || tree_names(folder, &names) < 0)
        return;
    VEC_EACH (name, &names)
        if (!is_our_output(folder, *name))
            buf_printf(&text, "%s/", *name);
    file_replace(path, buf_text(&text), NULL);
}

/* A watcher copies the result and the archive, perhaps into the folder, before it collects. */
static double end_of(const struct run *run)
{
    AUTO_FREE char *result = run_path(run, RUN_RESULT);
    AUTO_FREE char *collected = run_path(run, RUN_COLLECTED);
    double later = file_time(collected);

    return later - file_time(result) < COLLECTING_SECONDS ? later : file_time(result);
}

/* No program can set this time back, and a folder's shows what was added to it or removed. */
static bool is_newer(const struct stat *status, double since)
{
    return !((double)status->st_ctim.tv_sec + (double)status->st_ctim.tv_nsec / 1e9 <= since);
}

static char *first_newer(char *top, double since, const struct tree_mark *except)
{
    FTS *walk = fts_open((char *[]){top, NULL}, FTS_PHYSICAL | FTS_NOCHDIR, NULL);
    char *found = walk ? NULL : xstrdup(top);

    for (FTSENT *entry; !found && (entry = fts_read(walk));) {
        bool unknown = entry->fts_info == FTS_NS || entry->fts_info == FTS_ERR;

        if (text_same(entry->fts_name, ".git") ||
            (!unknown && tree_is_marked(except, entry->fts_statp)))
            fts_set(walk, entry, FTS_SKIP);
        else if (unknown || is_newer(entry->fts_statp, since))
            found = xstrdup(entry->fts_path);
    }
    if (walk)
        fts_close(walk);
    return found;
}

char *workspace_first_change(const struct run *run, const struct job *job)
{
    AUTO_FREE char *folder = run_workspace(run, job);
    AUTO_FREE char *path = run_path(run, RUN_WORKSPACE_NAMES);
    struct tree_mark state = tree_mark(run->store.home);
    AUTO(strv) struct strv names = {0};
    AUTO(buf) struct buf text = {0};
    double since = end_of(run);

    if (job->workspace || !workspace_is_in_place(run))
        return first_newer(folder, since, &state);
    if (!file_exists(folder) || file_read(path, NAMES_BYTES_MAX, &text, NULL) < 0)
        return STEAL(folder);
    strv_split(&names, buf_text(&text), "/");
    VEC_EACH (name, &names) {
        AUTO_FREE char *top = path_join(folder, *name);
        char *found = text_same(*name, ".git") ? NULL : first_newer(top, since, &state);

        if (found)
            return found;
    }
    return NULL;
}
