/* Writing a .tar.gz from untrusted trees. No link is followed out of a tree. Devices,
 * FIFOs and sockets are left out, and a file that changes while it is read keeps its first size. */
#pragma once

#include "base/secrets.h"
#include "base/strv.h"

struct pack;

struct pack_totals {
    long packed_bytes;          /* that have been written */
    long left_out;              /* files, for the limit's sake */
    struct strv left_out_names; /* of the first of them */
};

/* Writes to `fd`, which stays the caller's. */
struct pack *pack_open(int fd, struct error *err);
int pack_text(struct pack *pack, const char *name, const char *text, struct error *err);
/* Stores the file or tree `root`/`relative` as `name`. Only `root` is trusted: no link in
 * `relative` is followed. What is missing or unreadable is left out. Returns the number of files
 * stored, or -1 when the archive cannot be written. */
long pack_tree(struct pack *pack, const char *name, const char *root, const char *relative,
               struct error *err);
/* The same for all that matches `pattern` below the open folder `top`, each as `name`/its path and
 * only once. A pattern has * ? [] within a name and ** for any folders; a matching folder is stored
 * whole. As in a shell, no wildcard matches a leading '.'. What an earlier call stored is counted
 * too. Left out are `.git`, where a checkout may keep a token, and the folder `except` (or NULL).
 * A link that the pattern names, other than by **, is followed if it stays below `top` and makes no
 * loop. Any other is stored as a link.
 * A file with the content and mode of an earlier match becomes a hard link to that. */
long pack_matching(struct pack *pack, const char *name, int top, const char *pattern,
                   const char *except, struct error *err);
/* From now on, both mask these in names and in files. A file with a NUL among its first bytes is
 * taken for binary, and keeps its size. */
void pack_mask(struct pack *pack, const struct secrets *secrets);
/* From now on, both store less than `room` more bytes, and leave out the files that do not fit. */
void pack_limit(struct pack *pack, long room);
const struct pack_totals *pack_totals(const struct pack *pack);
int pack_finish(struct pack *pack, struct error *err);
/* Accepts NULL. */
void pack_destroy(struct pack *pack);
