#include "archive/copy.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "archive/lookup.h"
#include "archive/tree.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/text.h"

enum {
    /* Between two looks at the signals. */
    STRIDE = 8 * 1024 * 1024,
    HOLE_SIZE = 4096,
    CHUNK_SIZE = 16 * HOLE_SIZE
};

struct copy {
    struct tree_mark except;
    struct tree_mark target;
    int signals;
    bool stopped; /* by a signal; any other failure leaves errno set */
    int depth;
    struct buf path;            /* of what is being copied; after a failure, of what failed */
    size_t top_length;          /* of that path before the first name */
    int top;                    /* the open target */
    struct lookup_table linked; /* from "DEVICE INODE" of a file with several names to its copy */
};

static int check_signals(struct copy *copy)
{
    copy->stopped = signals_count() != copy->signals;
    return copy->stopped ? -1 : 0;
}

static int keep_status(int fd, const struct stat *status)
{
    if (fchmod(fd, status->st_mode & (ACCESSPERMS | (S_ISDIR(status->st_mode) ? S_ISGID : 0))) < 0)
        return -1;
    return futimens(fd, (struct timespec[]){status->st_atim, status->st_mtim});
}

static int copy_bytes(struct copy *copy, int from, int to)
{
    ssize_t sent;

    while ((sent = TEMP_FAILURE_RETRY(sendfile(to, from, NULL, STRIDE))) > 0)
        if (check_signals(copy) < 0)
            return -1;
    /* Not every file system takes sendfile(). */
    return sent < 0 && errno == EINVAL ? fd_copy(from, to) : (int)sent;
}

/* Writes the blocks that are not all zeros, at the same place. */
static int write_data_blocks(int to, const char *bytes, size_t length, off_t place)
{
    static const char zeros[HOLE_SIZE];

    for (size_t at = 0; at < length; at += HOLE_SIZE) {
        size_t size = length - at < HOLE_SIZE ? length - at : HOLE_SIZE;

        if (memcmp(bytes + at, zeros, size) != 0 &&
            (lseek(to, place + (off_t)at, SEEK_SET) < 0 || fd_write(to, bytes + at, size) < 0))
            return -1;
    }
    return 0;
}

/* SEEK_DATA only saves reading: NFS 3 calls all of a file data. */
static int copy_sparse(struct copy *copy, int from, int to, off_t size)
{
    char chunk[CHUNK_SIZE];

    for (off_t at = 0; (at = lseek(from, at, SEEK_DATA)) >= 0;) {
        ssize_t got = TEMP_FAILURE_RETRY(read(from, chunk, sizeof(chunk)));

        if (got < 0 || check_signals(copy) < 0 || write_data_blocks(to, chunk, (size_t)got, at) < 0)
            return -1;
        if (got == 0)
            return ftruncate(to, size);
        at += got;
    }
    return errno == ENXIO ? ftruncate(to, size) : -1;
}

static int copy_data(struct copy *copy, int from, int to, const struct stat *status)
{
    if (status->st_blocks * S_BLKSIZE < status->st_size)
        return copy_sparse(copy, from, to, status->st_size);
    return copy_bytes(copy, from, to);
}

/* Makes `name` a hard link to an earlier copy of the same file. Where there is none, or the target
 * takes no such link, it notes that the caller makes one. */
static bool link_to_earlier(struct copy *copy, int to, const char *name, const struct stat *status)
{
    AUTO_FREE char *key =
        xasprintf("%ju %ju", (uintmax_t)status->st_dev, (uintmax_t)status->st_ino);
    const char *earlier = lookup_get(&copy->linked, key);

    if (earlier && linkat(copy->top, earlier, to, name, 0) == 0)
        return true;
    lookup_set(&copy->linked, key, buf_text(&copy->path) + copy->top_length + 1);
    return false;
}

static int copy_file(struct copy *copy, int from, int to, const char *name)
{
    struct stat status;
    AUTO_CLOSE int source = file_open_untrusted_at(from, name, &status);

    if (source < 0)
        return errno == ENOENT ? 0 : -1;
    if (status.st_nlink > 1 && link_to_earlier(copy, to, name, &status))
        return 0;
    int target = openat(to, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (target < 0 || copy_data(copy, source, target, &status) < 0 ||
        keep_status(target, &status) < 0) {
        close_indirect(&target);
        return -1;
    }
    return close(target); /* where NFS reports a full disk */
}

static int copy_link(int from, int to, const char *name, const struct stat *status)
{
    AUTO_FREE char *text = file_link_text_at(from, name);

    if (!text || symlinkat(text, to, name) < 0)
        return -1;
    return utimensat(to, name, (struct timespec[]){status->st_atim, status->st_mtim},
                     AT_SYMLINK_NOFOLLOW);
}

static int copy_entry(struct copy *copy, int from, int to, const char *name);

static int copy_content(struct copy *copy, int from, int to, const struct stat *status)
{
    AUTO(strv) struct strv names = {0};
    size_t length = copy->path.length;

    if (++copy->depth > TREE_DEPTH_MAX) {
        errno = ENAMETOOLONG;
        return -1;
    }
    if (tree_names(from, &names) < 0)
        return -1;
    for (size_t i = 0; i < names.count; i++) {
        buf_printf(&copy->path, "/%s", names.items[i]);
        if (check_signals(copy) < 0 || copy_entry(copy, from, to, names.items[i]) < 0)
            return -1;
        buf_truncate(&copy->path, length);
    }
    copy->depth--;
    return keep_status(to, status);
}

static int copy_entry(struct copy *copy, int from, int to, const char *name)
{
    struct stat status;

    if (text_same(name, ".git"))
        return 0;
    if (fstatat(from, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return errno == ENOENT ? 0 : -1;
    if (S_ISREG(status.st_mode))
        return copy_file(copy, from, to, name);
    if (S_ISLNK(status.st_mode))
        return copy_link(from, to, name, &status);
    if (!S_ISDIR(status.st_mode) || tree_is_marked(&copy->except, &status) ||
        tree_is_marked(&copy->target, &status))
        return 0;

    AUTO_CLOSE int source = tree_open_folder(from, name);
    if (source < 0 || mkdirat(to, name, 0700) < 0)
        return -1;
    AUTO_CLOSE int target = tree_open_folder(to, name);
    return target < 0 ? -1 : copy_content(copy, source, target, &status);
}

int tree_copy(const char *from, const char *to, const char *except, struct error *err)
{
    struct copy copy = {.except = tree_mark(except), .signals = signals_count()};
    AUTO_CLOSE int source = open(from, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct stat status;

    if (source < 0 || fstat(source, &status) < 0)
        return fail_errno(err, "cannot copy '%s'", from);
    if (tree_is_marked(&copy.except, &status))
        return fail(err, "cannot copy '%s': it is the state folder itself", from);
    if (dir_make(to, 0700, err) < 0)
        return -1;
    copy.target = tree_mark(to);
    buf_puts(&copy.path, from);
    copy.top_length = copy.path.length;

    AUTO_CLOSE int target = open(to, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    copy.top = target;
    int outcome = target < 0 ? -1 : copy_content(&copy, source, target, &status);
    if (copy.stopped)
        fail_as(err, ERROR_STOPPED, "cannot copy '%s' into '%s': %s", buf_text(&copy.path), to,
                strerror(EINTR));
    else if (outcome < 0)
        fail_errno(err, "cannot copy '%s' into '%s'", buf_text(&copy.path), to);
    buf_clear(&copy.path);
    lookup_table_clear(&copy.linked);
    return outcome;
}
