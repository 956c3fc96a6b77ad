#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random.h"
#include "base/text.h"

int fd_write(int fd, const void *bytes, size_t length)
{
    const char *at = bytes;

    while (length) {
        ssize_t written = write(fd, at, length);

        if (written >= 0) {
            at += written;
            length -= (size_t)written;
        } else if (errno == EAGAIN) { /* an inherited pipe may be non-blocking */
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return -1;
        }
    }
    return 0;
}

static ssize_t read_some(int fd, char *chunk, size_t size)
{
    return TEMP_FAILURE_RETRY(read(fd, chunk, size));
}

int fd_read(int fd, size_t max, struct buf *out)
{
    char chunk[16384];
    ssize_t got;

    while ((got = read_some(fd, chunk, sizeof(chunk))) > 0) {
        if ((size_t)got > max) {
            errno = EFBIG;
            return -1;
        }
        max -= (size_t)got;
        buf_add(out, chunk, (size_t)got);
    }
    return (int)got;
}

int fd_copy(int from, int to)
{
    char chunk[65536];
    ssize_t got;

    while ((got = read_some(from, chunk, sizeof(chunk))) > 0)
        if (fd_write(to, chunk, (size_t)got) < 0)
            return -1;
    return (int)got;
}

bool file_exists(const char *path)
{
    return !isnan(file_time(path));
}

int file_read(const char *path, size_t max, struct buf *out, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd >= 0 && fd_read(fd, max, out) == 0)
        return 0;
    if (errno == EFBIG)
        return fail_as(err, ERROR_TOO_LARGE,
                       "cannot read '%s': it is larger than the limit of %zu bytes", path, max);
    return fail_errno(err, "cannot read '%s'", path);
}

int file_open_untrusted_at(int folder, const char *name, struct stat *status)
{
    int fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY);

    if (fd >= 0 && (fstat(fd, status) < 0 || !S_ISREG(status->st_mode))) {
        close(fd);
        errno = EINVAL;
        return -1;
    }
    return fd;
}

int file_open_untrusted(const char *path)
{
    struct stat status;

    return file_open_untrusted_at(AT_FDCWD, path, &status);
}

char *file_link_text_at(int folder, const char *name)
{
    char text[PATH_MAX];
    ssize_t length = readlinkat(folder, name, text, sizeof(text));

    return length < 0 ? NULL : xstrndup(text, (size_t)length);
}

char *file_link_text(const char *path)
{
    return file_link_text_at(AT_FDCWD, path);
}

long file_size(const char *path)
{
    /* Unlike stat(), opening makes NFS ask the server. */
    AUTO_CLOSE int fd = file_open_untrusted(path);

    return fd < 0 ? UNKNOWN : (long)lseek(fd, 0, SEEK_END);
}

int draft_open(struct draft *draft, const char *path, mode_t mode, struct error *err)
{
    const char *slash = strrchr(path, '/');
    AUTO_FREE char *unique = random_token(12);
    AUTO_FREE char *temporary =
        xasprintf("%.*s.draft-%s", slash ? (int)(slash - path + 1) : 0, path, unique);
    int fd = open(temporary, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode);

    *draft = (struct draft){.fd = fd};
    if (fd < 0) {
        fail_errno(err, "cannot write '%s'", path);
        return -1;
    }
    draft->path = xstrdup(path);
    draft->temporary = xstrdup(temporary);
    return 0;
}

/* NFS reports a full disk or quota only when the file is closed. */
static int draft_close(struct draft *draft)
{
    int fd = draft->fd;

    draft->fd = -1;
    return close(fd);
}

int draft_replace(struct draft *draft, struct error *err)
{
    if (draft_close(draft) < 0 || rename(draft->temporary, draft->path) < 0)
        return fail_errno(err, "cannot write '%s'", draft->path);
    replace(&draft->temporary, NULL);
    return 0;
}

int draft_claim(struct draft *draft, struct error *err)
{
    struct stat status;

    if (draft_close(draft) < 0)
        return fail_errno(err, "cannot write '%s'", draft->path);
    if (link(draft->temporary, draft->path) == 0)
        return 1;
    if (errno != EEXIST)
        return fail_errno(err, "cannot write '%s'", draft->path);
    /* NFS answers EEXIST to its own repeated request; the link count tells who won. */
    return stat(draft->temporary, &status) == 0 && status.st_nlink == 2;
}

void draft_clear(struct draft *draft)
{
    int saved = errno;

    if (draft->temporary) {
        close_indirect(&draft->fd);
        unlink(draft->temporary);
    }
    free(draft->temporary);
    free(draft->path);
    *draft = (struct draft){0};
    errno = saved;
}

static int draft_of_text(struct draft *draft, const char *path, const char *text, struct error *err)
{
    if (draft_open(draft, path, 0600, err) < 0)
        return -1;
    if (fd_write(draft->fd, text, strlen(text)) < 0)
        return fail_errno(err, "cannot write '%s'", path);
    return 0;
}

int file_replace(const char *path, const char *text, struct error *err)
{
    AUTO(draft) struct draft draft = {0};

    return draft_of_text(&draft, path, text, err) < 0 ? -1 : draft_replace(&draft, err);
}

int file_claim(const char *path, const char *text, struct error *err)
{
    AUTO(draft) struct draft draft = {0};

    return draft_of_text(&draft, path, text, err) < 0 ? -1 : draft_claim(&draft, err);
}

/* As in /dev/stdout. Opening it afresh would empty a log that the shell appends to. */
static bool names_open_file(const char *path)
{
    return text_starts(path, "/dev/") || text_starts(path, "/proc/");
}

int file_export_with(const char *to, enum export_mode mode,
                     int (*fill)(int fd, const void *content), const void *content,
                     struct error *err)
{
    AUTO(draft) struct draft draft = {0};
    struct stat status;

    if (mode == EXPORT_THROUGH && lstat(to, &status) == 0 && !S_ISREG(status.st_mode)) {
        int flags = names_open_file(to) ? O_APPEND : O_CREAT | O_TRUNC;
        AUTO_CLOSE int target = open(to, O_WRONLY | O_CLOEXEC | flags, 0666);

        if (target < 0 || fill(target, content) < 0)
            return fail_errno(err, "cannot write '%s'", to);
        return 1;
    }
    if (draft_open(&draft, to, 0666, err) < 0)
        return -1;
    if (fill(draft.fd, content) < 0)
        return fail_errno(err, "cannot write '%s'", to);
    if (mode == EXPORT_NEW)
        return draft_claim(&draft, err);
    return draft_replace(&draft, err) < 0 ? -1 : 1;
}

static int fill_with_text(int fd, const void *text)
{
    return fd_write(fd, text, strlen(text));
}

static int fill_from_fd(int fd, const void *source)
{
    return fd_copy(*(const int *)source, fd);
}

int file_export_text(const char *to, enum export_mode mode, const char *text, struct error *err)
{
    return file_export_with(to, mode, fill_with_text, text, err);
}

int file_export(const char *to, const char *text, struct error *err)
{
    return file_export_text(to, EXPORT_THROUGH, text, err) < 0 ? -1 : 0;
}

int file_copy(const char *from, const char *to, struct error *err)
{
    AUTO_CLOSE int source = open(from, O_RDONLY | O_CLOEXEC);

    if (source < 0)
        return fail_errno(err, "cannot read '%s'", from);
    return file_export_with(to, EXPORT_THROUGH, fill_from_fd, &source, err) < 0 ? -1 : 0;
}

double file_time(const char *path)
{
    struct stat status;

    if (lstat(path, &status) < 0)
        return NAN;
    return (double)status.st_mtim.tv_sec + (double)status.st_mtim.tv_nsec / 1e9;
}

double file_age(const char *path)
{
    AUTO(draft) struct draft fresh = {0};

    file_size(path); /* refreshes NFS's cached times */
    double then = file_time(path);
    if (isnan(then) || draft_open(&fresh, path, 0600, NULL) < 0)
        return NAN;
    return file_time(fresh.temporary) - then;
}
