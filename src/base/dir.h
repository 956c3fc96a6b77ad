/* Folders and paths. Failures leave errno set. */
#pragma once

#include <stdarg.h>
#include <sys/types.h>

#include "base/error.h"
#include "base/strv.h"

/* `path` itself if it is absolute, else below `folder`. */
char *path_join(const char *folder, const char *path);
/* The same for a formatted path. */
char *path_vprintf(const char *folder, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));
/* Made absolute from the working folder, with no link resolved. */
char *path_absolute(const char *path);
/* All before the last '/', or "." without one. */
char *path_folder(const char *path);
/* What follows `folder` and a '/' in `path` ("" for the folder itself), or NULL if outside. */
const char *path_below(const char *path, const char *folder);

/* Makes the folder and its parents; those that exist are fine. */
int dir_make(const char *path, mode_t mode, struct error *err);
/* Appends the sorted names that do not start with '.'. A missing folder is an empty one. */
int dir_list(const char *path, struct strv *names, struct error *err);
/* Makes NFS forget that a name in the folder was missing. */
void dir_refresh(const char *path);
/* Removes a file or a whole tree, read-only parts too, following no link. Missing is fine. So is a
 * file that NFS keeps while it is open on this host: the folders above it stay for a later call. */
int dir_remove(const char *path, struct error *err);
