/* The lasting workspaces of jobs with `cache`: who has which.
 *
 * Each is a folder caches/FAMILY/TOKEN whose name is never used again, with one mark that says what
 * state it is in and names a run. The mark changes only by rename, so of all who try, one wins.
 *
 *     free.OLD ──take──> held.RUN ──release──> free.RUN
 *
 * A run holds it, not a process. One that is never released may have files that are cut short, or a
 * job that still writes, so no later run starts from it. */
#pragma once

#include "store/store.h"

enum lasting_state {
    LASTING_GONE, /* it has no mark: it is being made or removed */
    LASTING_FREE,
    LASTING_HELD,
    LASTING_SPOILT, /* held, and never to be released */
    LASTING_STATES
};

struct lasting {
    char *folder;
    enum lasting_state state;
    char *run;   /* the id in its mark */
    double used; /* when its sources were last brought up to date; 0 if never */
};

struct lastings {
    struct lasting *items;
    size_t count;
};

void lasting_clear(struct lasting *lasting);
void lastings_clear(struct lastings *list);

/* All three fill what is all zeros. */
void lasting_read(struct lasting *lasting, const char *folder);
/* Those in the family's folder, the last used first. */
void lasting_list(struct lastings *list, const char *family);
/* A new one, held by `run`, without its folder of files. */
int lasting_make(struct lasting *lasting, const char *family, const char *run, struct error *err);

/* Returns whether it was still as it was read, and now has that state and run. */
bool lasting_change(struct lasting *lasting, enum lasting_state state, const char *run);
/* The folder that jobs work in. */
char *lasting_files(const struct lasting *lasting);
