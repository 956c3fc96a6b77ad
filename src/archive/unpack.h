/* Unpacking an archive that anyone may have made. */
#pragma once

#include "base/error.h"

enum {
    UNPACK_GIB_DEFAULT = 32,
    UNPACK_ENTRIES_DEFAULT = 1000000,
    UNPACK_DEPTH_MAX = 300
};

struct unpack_limits {
    long bytes;
    long entries; /* files, folders and links */
};

struct unpack_totals {
    long files;
    long bytes;
    long left_out;  /* devices, FIFOs, and links that lead out of the folder */
    char last[200]; /* the start of the last name that was read */
};

/* Reads a .tar.gz or a zip from `fd`, which may be a pipe, into the empty `folder`. Where a zip's
 * first entry is a .tar.gz at its top, that is unpacked in its place.
 *
 * Nothing is written outside the folder, through a link or twice: such an archive is refused, as is
 * a corrupt one. ERROR_TOO_LARGE means one of `limits`, and ERROR_STOPPED a request to stop. On
 * failure the folder has the files that came whole, and the caller removes it. */
int unpack(int fd, const char *folder, const struct unpack_limits *limits,
           struct unpack_totals *totals, struct error *err);
