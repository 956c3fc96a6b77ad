/* Questions about commits. `repository` is a mirror, or any folder of a working tree; as in tree.h,
 * nothing of its config is run. Commits are full ids, except for git_resolve(). */
#pragma once

#include "base/error.h"
#include "base/strv.h"

struct git_commit {
    char *id;
    char *author;
    char *subject;
};

struct git_log {
    struct git_commit *items;
    size_t count;
};

/* Whether it is a full id: 40 or 64 lower-case hexadecimal digits. Accepts NULL. */
bool git_is_commit_id(const char *text);

/* The start of an id, as messages and reports show it: git_short_id(commit).text. NULL gives "". */
struct short_id {
    char text[11];
};
struct short_id git_short_id(const char *commit);

/* The full id of the commit that `revision` names. */
char *git_resolve(const char *repository, const char *revision, struct error *err);
bool git_has_commit(const char *repository, const char *commit);
/* Where the two histories part; an error if they have nothing in common, as in a shallow clone. */
char *git_merge_base(const char *repository, const char *a, const char *b, struct error *err);
/* Appends the paths that differ between the two; a renamed file counts under both names. */
int git_changed_paths(const char *repository, const char *base, const char *head,
                      struct strv *paths, struct error *err);
/* The commit's whole message. */
char *git_message(const char *repository, const char *commit, struct error *err);
/* The text of a file in the commit, by its path from the top. */
char *git_file_text(const char *repository, const char *commit, const char *path,
                    struct error *err);
/* Appends the commits of `head` that `base` lacks, newest first; with a NULL base, `head` alone. */
int git_log(const char *repository, const char *base, const char *head, struct git_log *log,
            struct error *err);
void git_log_clear(struct git_log *log);
/* Appends the commits of `bad` that none of `good` has, those that halve the range best first. */
int git_suspects(const char *repository, const char *bad, const struct strv *good,
                 struct strv *commits, struct error *err);
