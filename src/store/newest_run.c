#include "store/newest_run.h"

#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "store/layout.h"

static char *record_path(const struct store *store, const char *repository, const char *commit,
                         enum channel channel, const char *name)
{
    AUTO_FREE char *subject = xasprintf("%s\n%s\n%s\n%s", repository, commit,
                                        channel == CHANNEL_CHECK ? "check" : "status", name);
    AUTO_FREE char *digest = digest_of(subject);

    return store_path(store, STORE_REPORTED "/%s", digest);
}

static char *own_path(const struct run *run, enum channel channel, const char *name)
{
    const struct origin *origin = &run->spec.origin;

    return record_path(&run->store, origin->repository, origin->commit, channel, name);
}

bool newest_run_is_another(const struct run *run, enum channel channel, const char *name)
{
    AUTO_FREE char *path = own_path(run, channel, name);
    AUTO_CLOSE int fd = file_open_untrusted(path);
    AUTO(buf) struct buf id = {0};

    return fd >= 0 && fd_read(fd, RUN_ID_LENGTH, &id) >= 0 && run_id_is_valid(buf_text(&id)) &&
           store_run_published(&run->store, id.data) > store_run_published(&run->store, run->id);
}

void newest_run_record(const struct run *run, enum channel channel, const char *name,
                       bool cancelled)
{
    AUTO_FREE char *path = own_path(run, channel, name);

    if (newest_run_is_another(run, channel, name))
        return;
    if (cancelled)
        unlink(path);
    else if (store_make(&run->store, STORE_REPORTED, NULL) == 0)
        file_replace(path, run->id, NULL);
}

bool newest_run_has_status(const struct store *store, const char *repository, const char *commit,
                           const char *name)
{
    AUTO_FREE char *path = record_path(store, repository, commit, CHANNEL_STATUS, name);

    return file_exists(path);
}
