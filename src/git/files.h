/* The files of a checkout that git does not ignore. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

/* Appends those at and below `folder`, relative to it. A submodule is one entry. Returns 1, or 0
 * where the folder is in no checkout. */
int git_files(const char *folder, struct strv *paths, struct error *err);
/* Appends what git does ignore there, a folder as one entry; nothing outside a checkout. */
int git_ignored(const char *folder, struct strv *paths, struct error *err);
