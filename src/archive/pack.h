/* Writing a .tar.gz, one entry at a time; pack_tree.h has whole trees. */
#pragma once

#include <sys/stat.h>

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

/* These three pass over a name that is taken. A file that changes while it is read keeps its first
 * size. With `may_share`, it becomes a hard link to an earlier such file of its content and mode.
 */
int pack_file(struct pack *pack, const char *name, int fd, struct stat status, bool may_share,
              struct error *err);
/* A `late` one is stored at the end, unless something else has its name by then. */
int pack_link(struct pack *pack, const char *name, const char *text, const struct stat *status,
              bool late, struct error *err);
int pack_folder(struct pack *pack, const char *name, const struct stat *status, struct error *err);
/* Takes the name without storing anything. */
void pack_reserve(struct pack *pack, const char *name);

/* From now on, these are masked in files, in links and by pack_masked(), which is for names. A file
 * with a NUL among its first bytes is taken for binary, and keeps its size. */
void pack_mask(struct pack *pack, const struct secrets *secrets);
char *pack_masked(const struct pack *pack, const char *text);
/* From now on, less than `room` more bytes are stored, and files that do not fit are left out. */
void pack_limit(struct pack *pack, long room);
const struct pack_totals *pack_totals(const struct pack *pack);
int pack_finish(struct pack *pack, struct error *err);
/* Accepts NULL. */
void pack_destroy(struct pack *pack);
