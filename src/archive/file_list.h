/* A folder as lists of its files and their digests, from which it can be made again elsewhere.
 *
 * The files are spread over a fixed number of lists by their paths, so a change to one file changes
 * one list. Times are left out: a fresh checkout gives the same lists. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

enum {
    FILE_LISTS = 128,
    FILE_LIST_BYTES_MAX = 4 * 1024 * 1024, /* about four million files in all */
};

enum entry_kind {
    ENTRY_FILE = 'f',
    ENTRY_PROGRAM = 'x',
    ENTRY_LINK = 'l',
    ENTRY_FOLDER = 'd',
};

/* Borrows from a list. */
struct list_entry {
    enum entry_kind kind;
    const char *path;
    const char *content; /* a file's digest, or what a link says */
    long size;
};

/* Adds the thing at `source` as `path`, and returns a file's digest in `digest`. What is missing or
 * special is passed over. */
int file_list_add(struct buf lists[FILE_LISTS], const char *source, const char *path, char **digest,
                  struct error *err);
/* Reads the entry at *at and moves past it. Returns 1, 0 at the end, or -1 for a list that is
 * damaged or has a path that leads outside. */
int file_list_next(const struct buf *list, size_t *at, struct list_entry *entry, struct error *err);
/* Makes the entry below `root`, following no link. A file gets the bytes of `content`, and `time`.
 */
int file_list_place(const char *root, const struct list_entry *entry, int content, long time,
                    struct error *err);
