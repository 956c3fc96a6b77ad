/* Snapshots of a working folder. */
#pragma once

#include "base/error.h"

/* Copies what is in `from` into the new or empty folder `to`, with modes, times, holes and
 * hard links, and symbolic links as links. Left out are devices, FIFOs, sockets, every `.git`, and
 * the folder `except` (or NULL) where it lies inside `from`. What cannot be read is an error. Gives
 * up with ERROR_STOPPED at a request to stop. On failure the caller removes `to`. */
int tree_copy(const char *from, const char *to, const char *except, struct error *err);
