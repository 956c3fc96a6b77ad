#include "engine/workspace_history.h"

#include "base/dir.h"
#include "base/file.h"
#include "git/history.h"

int workspace_history_add(const struct run *run, const char *source, const char *copy,
                          struct error *err)
{
    AUTO_FREE char *own = path_join(source, ".git");

    /* A repository above the state folder is not the run's. */
    if (!run->spec.plan.git_history || (path_below(source, run->store.home) && !file_exists(own)))
        return 0;
    return git_history_copy(source, copy, err);
}
