/* A mark is a short text that is set once. It is kept as a symbolic link, which is atomic on NFS
 * and needs no free block, so it works on a full disk. */
#pragma once

#include <stdbool.h>

/* Returns whether the mark is now there, ours or an earlier one. */
bool mark_set(const char *folder, const char *name, const char *text);
/* Its text, or NULL. */
char *mark_get(const char *folder, const char *name);
