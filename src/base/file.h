/* Single files, handled in ways that are safe on NFS and Lustre. Failures leave errno set. */
#pragma once

#include <sys/stat.h>

#include "base/buf.h"
#include "base/error.h"

/* Writes every byte, or returns -1. */
int fd_write(int fd, const void *bytes, size_t length);
/* Appends all that is left to read; fails with EFBIG past `max` bytes. */
int fd_read(int fd, size_t max, struct buf *out);
/* Copies all that is left to read. */
int fd_copy(int from, int to);

bool file_exists(const char *path);
/* Appends the content, and refuses more than `max` bytes with ERROR_TOO_LARGE. */
int file_read(const char *path, size_t max, struct buf *out, struct error *err);
/* Opens a regular file that a job may have made: no link at `path`, and no waiting on a FIFO. */
int file_open_untrusted(const char *path);
/* What the symbolic link says, or NULL. */
char *file_link_text(const char *path);
/* The same two in an open folder. The first also tells what it opened. */
int file_open_untrusted_at(int folder, const char *name, struct stat *status);
char *file_link_text_at(int folder, const char *name);
/* The size of a regular file as its server has it now, or UNKNOWN. */
long file_size(const char *path);

/* A file that is written under a temporary name and appears whole or not at all. */
struct draft {
    int fd;
    char *path;
    char *temporary;
};

int draft_open(struct draft *draft, const char *path, mode_t mode, struct error *err);
/* Puts the draft in place of whatever is at its path. */
int draft_replace(struct draft *draft, struct error *err);
/* Puts it in place only if nothing is there: 1 if this call did so, 0 if another came first. */
int draft_claim(struct draft *draft, struct error *err);
/* Discards what was not put in place. Accepts all zeros. */
void draft_clear(struct draft *draft);

/* The same in one call, readable by the owner alone. */
int file_replace(const char *path, const char *text, struct error *err);
int file_claim(const char *path, const char *text, struct error *err);

/* What becomes of something that is already at a path that the user named. */
enum export_mode {
    EXPORT_NEW,     /* it stays, and nothing is written */
    EXPORT_REPLACE, /* a new file takes its place */
    /* The same, but a link or a device stays one, and is written through: below /dev and /proc,
     * at its end. */
    EXPORT_THROUGH,
};

/* Writes a file for the user, with the permissions of their umask. It appears whole or not at all,
 * unless it is written through. `fill` returns -1 with errno set if it cannot write.
 * Returns 1, or 0 where EXPORT_NEW found something there. */
int file_export_with(const char *to, enum export_mode mode,
                     int (*fill)(int fd, const void *content), const void *content,
                     struct error *err);
int file_export_text(const char *to, enum export_mode mode, const char *text, struct error *err);
/* Both write through, and return 0. */
int file_export(const char *to, const char *text, struct error *err);
int file_copy(const char *from, const char *to, struct error *err);

/* When `path` itself was last written, by its file server's clock; NAN if it is missing. */
double file_time(const char *path);
/* Seconds since then, by that same clock, or NAN. Needs to write in the file's folder. */
double file_age(const char *path);
