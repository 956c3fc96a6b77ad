#include "store/nodes.h"

#include <string.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

static char *folder_of(const struct run *run, const struct job *job)
{
    AUTO_FREE char *partition = text_slug(strmap_get(&job->slurm, "partition"));
    const char *named = strmap_get(&job->slurm, "clusters");
    AUTO_FREE char *clusters = named ? text_slug(named) : NULL;

    /* A sandbox's nodes are no concern of the real cluster's runs, and go with it. */
    return xasprintf("%s/" STORE_FAILED_NODES "/%s%s%s",
                     text_or(run->spec.sandbox, run->store.home), partition, clusters ? "@" : "",
                     text_or(clusters, ""));
}

void nodes_note_failure(const struct run *run, const struct job *job, const char *nodes)
{
    AUTO_FREE char *folder = folder_of(run, job);
    AUTO_FREE char *path = path_join(folder, nodes);

    if (!strchr(nodes, '/') && dir_make(folder, 0700, NULL) == 0)
        file_replace(path, "", NULL);
}

void nodes_avoided(const struct run *run, const struct job *job, long seconds, struct strv *nodes)
{
    AUTO_FREE char *folder = folder_of(run, job);
    AUTO(strv) struct strv names = {0};

    dir_list(folder, &names, NULL);
    VEC_EACH (name, &names) {
        AUTO_FREE char *path = path_join(folder, *name);

        if (file_age(path) >= (double)seconds)
            unlink(path);
        else if (!strv_has(nodes, *name))
            strv_push(nodes, *name);
    }
}
