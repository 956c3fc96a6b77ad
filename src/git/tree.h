/* What git knows of a working tree. Safe where a job has been: nothing that the repository's
 * config, attributes or hooks name is run. */
#pragma once

#include "base/strv.h"

/* What is not known is NULL, empty or false. */
struct git_tree {
    char *commit;
    struct strv parents;  /* in a shallow clone too */
    char *branch;         /* NULL on a detached HEAD */
    char *remote;         /* the address of the branch's remote, without credentials */
    char *default_branch; /* of that remote, as of the last clone or `git remote set-head` */
    bool clean;           /* no tracked file differs from the commit, in submodules too */
    bool pushed;          /* some remote-tracking branch contains the commit */
};

/* Fills `tree`, which is all zeros and stays so without git, a repository or a commit. */
void git_describe(struct git_tree *tree, const char *folder);
void git_tree_clear(struct git_tree *tree);
/* The folder's path from the top of its working tree, "" at the top, or NULL outside any. */
char *git_subfolder(const char *folder);
