/* Bringing a folder up to date from lists of files, touching only what differs.
 *
 * What is there is judged by its content. No link in the folder is followed, and no file is written
 * into, since it may have another name. */
#pragma once

#include <time.h>

#include "archive/file_list.h"

struct update {
    const char *root;
    const struct file_index *wanted;
    void *context;
    /* Opens what a file of the lists is to hold. With ENOENT and `from_folder`, it is left out. */
    int (*open_content)(void *context, const struct list_entry *entry);
    bool from_folder; /* what that opens is the file itself, whose permissions are kept */
    /* Whether something that the lists lack may stay; NULL for no. */
    bool (*keeps)(void *context, const char *path, bool is_folder);
    /* A file that anything was done to after this time differs, whatever it holds now. */
    double untouched_since;
    /* Whether an entry is to be written anew although it does not differ; NULL for no. */
    bool (*renews)(void *context, const struct list_entry *entry);

    /* Set by update_remove(). */
    bool *present;     /* for each wanted entry */
    double newest;     /* the time of the newest file that `keeps` has kept, or 0 */
    char *newest_path; /* or NULL */
    /* Set by update_add(). */
    long added; /* files and links */
};

/* The first half: removes all that differs from the lists or is not in them. An empty folder can do
 * without it. Both give up with ERROR_STOPPED at a request to stop, and else leave errno set. */
int update_remove(struct update *update, struct error *err);
/* The second half: makes what is missing. Every new file gets that one time, so that make finds
 * none of them older than another. */
int update_add(struct update *update, struct timespec time, struct error *err);
void update_clear(struct update *update);
