/* A folder as lists of its files and their digests, from which it can be made again elsewhere.
 *
 * The files are spread over a fixed number of lists by their paths, so a change to one file changes
 * one list. Times are left out: a fresh checkout gives the same lists. */
#pragma once

#include <sys/stat.h>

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

bool list_entry_is_file(const struct list_entry *entry);

/* Adds the thing at `source` as `path`, and returns a file's digest in `digest`. What is missing or
 * special is passed over. */
int file_list_add(struct buf lists[FILE_LISTS], const char *source, const char *path, char **digest,
                  struct error *err);
/* Reads the entry at *at and moves past it. Returns 1, 0 at the end, or -1 for a list that is
 * damaged or has a path that leads outside. */
int file_list_next(const struct buf *list, size_t *at, struct list_entry *entry, struct error *err);
/* What a list says of a regular file. The second adds its bytes to `size`, or returns NULL. */
enum entry_kind file_list_kind(const struct stat *status);
char *file_list_digest(const char *source, long *size);

/* The entries of some lists, sorted by path. */
struct file_index {
    struct buf lists[FILE_LISTS];
    struct list_entry *items;
    size_t count;
};

/* Makes the entries, once the caller has filled the lists. */
int file_index_sort(struct file_index *index, struct error *err);
/* Fills `index`, which is all zeros, with what tree_copy() would copy, but without digests. */
int file_index_of_folder(struct file_index *index, const char *folder, const char *except,
                         struct error *err);
const struct list_entry *file_index_find(const struct file_index *index, const char *path);
/* Writes it as one list. */
int file_index_save(const struct file_index *index, const char *path, struct error *err);
void file_index_clear(struct file_index *index);
