#include "engine/artifacts.h"

#include <fcntl.h>

#include "archive/pack_tree.h"
#include "archive/tree.h"
#include "base/dir.h"
#include "base/text.h"
#include "script/pattern.h"
#include "script/records.h"
#include "store/attempt.h"

/* Returns the open copy if it is whole, else -1. */
static int open_copy(const struct run *run, const char *folder, bool *recorded)
{
    AUTO_FREE char *path = path_join(folder, ATTEMPT_RECORDS);
    AUTO_FREE char *copy = path_join(folder, ATTEMPT_ARTIFACTS);
    AUTO(records) struct records records = {0};
    struct tree_size size = {0};

    records_read(&records, path);
    *recorded = records.artifacts.kept;
    if (!*recorded)
        return -1;
    dir_refresh(folder);
    int fd = tree_open_below(run->folder, path_below(copy, run->folder));
    if (fd < 0)
        return -1;
    tree_measure(fd, &size);
    if (size.files >= records.artifacts.files && size.bytes >= records.artifacts.bytes)
        return fd;
    close_indirect(&fd);
    return -1;
}

bool artifacts_are_late(const struct run *run, const char *folder)
{
    bool recorded;
    AUTO_CLOSE int copy = open_copy(run, folder, &recorded);

    return recorded && copy < 0;
}

static void read_variables(const struct job *job, const char *folder, struct strmap *variables)
{
    for (size_t i = 0; i < job->steps.count; i++) {
        AUTO_FREE char *kept = attempt_step_path(folder, i, STEP_VARIABLES);

        records_variables(kept, variables);
    }
}

/* The pattern from the workspace on, or NULL if it leads elsewhere. */
static const char *relative_pattern(const char *pattern, const char *workspace)
{
    if (!pattern || *pattern != '/')
        return pattern;
    const char *below = path_below(pattern, workspace);
    return below && !*below ? "." : below;
}

int artifacts_pack(const struct run *run, const struct job *job, const char *folder,
                   struct pack *pack, const char *name, struct strv *notices, struct error *err)
{
    AUTO_FREE char *workspace = run_workspace(run, job);
    AUTO_FREE char *out = path_join(folder, ATTEMPT_OUT);
    const char *except = path_below(workspace, run->store.home) ? NULL : run->store.home;
    AUTO(strmap) struct strmap variables = {0};
    bool recorded;
    AUTO_CLOSE int top = open_copy(run, folder, &recorded);

    if (top < 0 && recorded)
        strv_pushf(notices,
                   "job '%s': its copy of the artifacts is not whole, so they are taken from the "
                   "workspace as it is now",
                   job->name);
    if (top < 0)
        top = open(workspace, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    read_variables(job, folder, &variables);
    VEC_EACH (written, &job->artifacts) {
        AUTO_FREE char *plain = pattern_expand(*written, &variables, false);
        AUTO_FREE char *expanded = pattern_expand(*written, &variables, true);
        const char *pattern = relative_pattern(expanded, workspace);

        if (plain && path_below(plain, out))
            continue;
        long count = pattern ? pack_matching(pack, name, top, pattern, except, err) : 0;
        if (count < 0)
            return -1;
        if (!count && job->shard <= 0)
            strv_pushf(notices, "no file in the workspace matches the artifact '%s'", *written);
    }
    return 0;
}

void artifacts_remove_copies(const struct run *run)
{
    for (size_t job = 0; job < run->spec.plan.jobs.count; job++) {
        AUTO(strv) struct strv numbers = {0};

        if (run->spec.plan.jobs.items[job].artifacts.count)
            attempt_numbers(run, job, &numbers);
        VEC_EACH (number, &numbers) {
            AUTO_FREE char *folder = attempt_folder(run, job, text_count(*number));
            AUTO_FREE char *copy = path_join(folder, ATTEMPT_ARTIFACTS);

            dir_remove(copy, NULL);
        }
    }
}
