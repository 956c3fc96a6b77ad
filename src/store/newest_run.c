#include "store/newest_run.h"

#include <math.h>
#include <unistd.h>

#include "base/digest.h"
#include "base/file.h"
#include "store/layout.h"

/* Format 1 may have a record for each channel. We read both, and write that of "status". */
static char *record_path(const struct run *run, const char *channel, const char *name)
{
    const struct origin *origin = &run->spec.origin;
    AUTO_FREE char *subject =
        xasprintf("%s\n%s\n%s\n%s", origin->repository, origin->commit, channel, name);
    AUTO_FREE char *digest = digest_of(subject);

    return store_path(&run->store, STORE_REPORTED "/%s", digest);
}

/* Over ssh, each runner has only its own runs. */
bool run_is_older(const struct run *run, const char *id)
{
    double published = run_id_is_valid(id) ? store_run_published(&run->store, id) : NAN;

    return isnan(published) ? run_id_time(id) > run_id_time(run->id)
                            : published > store_run_published(&run->store, run->id);
}

static bool has_ended(const struct store *store, const char *id)
{
    AUTO_FREE char *path = store_run_path(store, id, RUN_RESULT);
    AUTO(result) struct result result = {0};

    return result_load(&result, path, NULL) > 0 && result.verdict != VERDICT_CANCELLED;
}

static bool names_newer(const struct run *run, const char *channel, const char *name, bool ended)
{
    AUTO_FREE char *path = record_path(run, channel, name);
    AUTO_CLOSE int fd = file_open_untrusted(path);
    AUTO(buf) struct buf id = {0};

    return fd >= 0 && fd_read(fd, RUN_ID_LENGTH, &id) >= 0 && run_is_older(run, buf_text(&id)) &&
           (!ended || has_ended(&run->store, id.data));
}

bool newest_run_is_another(const struct run *run, const char *name, bool ended)
{
    return names_newer(run, "status", name, ended) || names_newer(run, "check", name, ended);
}

void newest_run_record(const struct run *run, const char *name, bool cancelled)
{
    AUTO_FREE char *path = record_path(run, "status", name);
    AUTO_FREE char *other = record_path(run, "check", name);

    if (newest_run_is_another(run, name, false))
        return;
    unlink(other);
    if (cancelled)
        unlink(path);
    else if (store_make(&run->store, STORE_REPORTED, NULL) == 0)
        file_replace(path, run->id, NULL);
}
