/* The near side's copy of a run: its plan, logs, result and archive, laid out as on the far side,
 * so that logs are shown and reports made as for a local run. What comes in is untrusted. */
#pragma once

#include "engine/engine.h"
#include "remote/messages.h"

struct mirrored_file {
    struct file_message message;
    long size;
    bool shown;  /* the hook has heard that it has begun */
    bool closed; /* and that it is complete */
};

/* All zeros but for the first three. */
struct mirror {
    const struct store *store; /* NULL for a call that is about no run */
    const char *destination;
    const struct request *request; /* that the run was made from; NULL if it was made earlier */
    struct run run;                /* its id is NULL until the far side has named it */
    struct result result;
    unsigned version;
    VEC(struct mirrored_file) files;
    size_t current; /* from 1 */
    struct engine_hooks hooks;
};

/* Moves the store to the part that holds the copies of that destination's runs. */
void mirror_store(struct store *store, const char *destination);
/* Takes a FRAME_RUN, FRAME_FILE, FRAME_DATA or FRAME_RESULT; after a finished result, nothing but a
 * FRAME_LOGS_URL. */
int mirror_take(struct mirror *mirror, const struct frame *frame, struct error *err);
/* Sets the hooks, and tells them of the logs so far. */
void mirror_show(struct mirror *mirror, const struct engine_hooks *hooks);
/* Tells the call what need not be sent again. */
void mirror_offsets(const struct mirror *mirror, struct call_message *call);
/* Ends the reports of an unfinished copy with that verdict, until the run's own replaces it. */
void mirror_abandon(const struct store *store, const struct site *site, const char *id,
                    enum verdict verdict);
void mirror_clear(struct mirror *mirror);
