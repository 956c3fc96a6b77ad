#include "engine/lease.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>

#include "base/file.h"
#include "base/heartbeat.h"
#include "base/process.h"

struct lease {
    char *path;
    char *identity;
    unsigned long counter;
    struct heartbeat *heartbeat;
};

static double period_of(const struct run *run)
{
    return run->spec.lease == UNKNOWN ? 15 : fmin((double)run->spec.lease / 5, 15);
}

/* One line of a fixed length, written in place: that works on a full disk too. */
static void renew(struct lease *lease, const char *identity)
{
    AUTO_CLOSE int fd = open(lease->path, O_WRONLY | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);

    if (fd >= 0)
        dprintf(fd, "%020lu %-400.400s\n", ++lease->counter, identity);
}

static void beat(void *context)
{
    struct lease *lease = context;

    renew(lease, lease->identity);
}

struct lease *lease_hold(const struct run *run)
{
    struct lease *lease = xcalloc(1, sizeof(*lease));

    lease->path = run_path(run, RUN_LEASE);
    lease->identity = process_identity();
    beat(lease);
    lease->heartbeat = heartbeat_start(period_of(run), beat, lease);
    return lease;
}

void lease_release(struct lease *lease)
{
    if (!lease)
        return;
    heartbeat_stop(lease->heartbeat);
    renew(lease, "");
    free(lease->identity);
    free(lease->path);
    free(lease);
}

bool lease_is_watched(const struct run *run)
{
    AUTO_FREE char *path = run_path(run, RUN_LEASE);
    AUTO(buf) struct buf line = {0};

    if (file_read(path, 1024, &line, NULL) < 0 || line.length < 22 || line.data[21] == ' ')
        return false;
    return process_holds(line.data + 21, path, 4 * period_of(run));
}

bool lease_has_expired(const struct run *run)
{
    AUTO_FREE char *lease = run_path(run, RUN_LEASE);
    AUTO_FREE char *spec = run_path(run, RUN_SPEC);

    return run->spec.lease != UNKNOWN &&
           file_age(file_exists(lease) ? lease : spec) > (double)run->spec.lease;
}
