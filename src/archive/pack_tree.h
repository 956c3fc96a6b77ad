/* Finding what goes into an archive in untrusted trees. No link is followed out of a tree. Devices,
 * FIFOs and sockets are left out. */
#pragma once

#include "archive/pack.h"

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
