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
/* Opens the folder `relative` below `root`, which alone may be or hold a link. */
int tree_open_below(const char *root, const char *relative);
/* The path without links of the open folder, or of a name in it; NULL if that leads nowhere. */
char *tree_real_path(int folder, const char *name);
/* Appends the folder's names, hidden ones too, sorted. */
int tree_names(int folder, struct strv *names);

struct tree_size {
    long files;
    long bytes;
};

/* Adds the regular files in and below the folder. */
void tree_measure(int folder, struct tree_size *size);

/* Knows a folder by whatever path it is reached. For NULL or a missing one, it matches nothing. */
struct tree_mark {
    bool set;
    dev_t device;
    ino_t inode;
};

struct tree_mark tree_mark(const char *path);
bool tree_is_marked(const struct tree_mark *mark, const struct stat *status);
