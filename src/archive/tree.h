/* Moving through a tree that someone else may be changing: by open folders, one name at a time,
 * and never through a link. Failures leave errno set. */
#pragma once

#include <sys/stat.h>

#include "base/strv.h"

enum {
    /* Each level holds a descriptor or two. */
    TREE_DEPTH_MAX = 256
};

int tree_open_folder(int parent, const char *name);
/* Opens a regular file for reading, and tells what it opened. */
int tree_open_file(int parent, const char *name, struct stat *status);
/* What the symbolic link says, or NULL. */
char *tree_link_text(int parent, const char *name);
/* Appends the folder's names, hidden ones too, sorted. */
int tree_names(int folder, struct strv *names);

/* Knows a folder by whatever path it is reached. For NULL or a missing one, it matches nothing. */
struct tree_mark {
    bool set;
    dev_t device;
    ino_t inode;
};

struct tree_mark tree_mark(const char *path);
bool tree_is_marked(const struct tree_mark *mark, const struct stat *status);
