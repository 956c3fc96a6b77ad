/* Writing a .tar.gz from untrusted trees. No link is followed: one is stored as a link. Devices,
 * FIFOs and sockets are left out, and a file that changes while it is read keeps its first size. */
#pragma once

#include "base/error.h"

struct pack;

/* Writes to `fd`, which stays the caller's. */
struct pack *pack_open(int fd, struct error *err);
int pack_text(struct pack *pack, const char *name, const char *text, struct error *err);
/* Stores the file or tree `root`/`relative` as `name`. Only `root` is trusted: no link in
 * `relative` is followed. What is missing or unreadable is left out. Returns the number of files
 * stored, or -1 when the archive cannot be written. */
long pack_tree(struct pack *pack, const char *name, const char *root, const char *relative,
               struct error *err);
/* The same for all that matches `pattern` below `root`, each as `name`/its path and only once. A
 * pattern has * ? [] within a name and ** for any folders; a matching folder is stored whole.
 * As in a shell, no wildcard matches a leading '.'. What an earlier call stored is counted too.
 * Left out are `.git`, where a checkout may keep a token, and the folder `except` (or NULL) where
 * it lies inside `root`. */
long pack_matching(struct pack *pack, const char *name, const char *root, const char *pattern,
                   const char *except, struct error *err);
int pack_finish(struct pack *pack, struct error *err);
/* Accepts NULL. */
void pack_destroy(struct pack *pack);
