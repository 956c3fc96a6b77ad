#include "store/reserve.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "base/file.h"
#include "base/mark.h"

/* For the result and its copy in the history. */
enum {
    BYTES_FOR_RUN = 128 * 1024,
    BYTES_FOR_JOB = 8 * 1024
};

void reserve_make(const struct run *run)
{
    AUTO_FREE char *path = run_path(run, RUN_RESERVE);
    AUTO(draft) struct draft draft = {0};
    off_t size = BYTES_FOR_RUN + BYTES_FOR_JOB * (off_t)run->spec.plan.jobs.count;

    mark_set(run->folder, RUN_RESERVE_CANCEL, "the run was cancelled while the disk was full");
    if (draft_open(&draft, path, 0600, NULL) == 0 && posix_fallocate(draft.fd, 0, size) == 0)
        draft_replace(&draft, NULL);
}

bool reserve_request_cancel(const struct run *run)
{
    int cause = errno;
    AUTO_FREE char *spare = run_path(run, RUN_RESERVE_CANCEL);
    AUTO_FREE char *mark = run_path(run, RUN_CANCEL);
    bool set = file_exists(mark) || rename(spare, mark) == 0;

    errno = cause;
    return set;
}

void reserve_release(const struct run *run)
{
    AUTO_FREE char *room = run_path(run, RUN_RESERVE);
    AUTO_FREE char *spare = run_path(run, RUN_RESERVE_CANCEL);

    unlink(room);
    unlink(spare);
}
