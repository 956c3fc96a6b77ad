/* The near side's part in sending folders: it lists them, and sends what the far side asks for. */
#pragma once

#include "archive/file_list.h"
#include "base/strmap.h"
#include "remote/messages.h"

/* A file, or with no `source` a list. */
struct content {
    char *digest;
    char *source;
    struct buf list;
};

/* All zeros is an empty one. */
struct upload_queue {
    VEC(struct content) contents; /* sorted by digest */
    VEC(const struct content *) wanted;
    size_t next; /* of those */
    long offset; /* in it */
};

/* What of a folder is sent. Borrows everything. */
struct selection {
    const char *folder;          /* NULL for the extra files alone */
    bool whole;                  /* also what git ignores */
    const struct strv *patterns; /* what these match is sent too; may be NULL */
    const struct strmap *extra;  /* further files: their path there, and here; may be NULL */
    const char *except;          /* a folder that is never sent */
    const char *history; /* a folder with what git_history_copy() has made for it, or NULL */
};

/* Adds the folder to the call. */
int upload_add(struct upload_queue *queue, struct call_message *call,
               const struct selection *selection, struct error *err);
/* Takes a FRAME_WANT. Only what was listed can be asked for. */
int upload_want(struct upload_queue *queue, const struct frame *frame, struct error *err);
/* Queues frames until the link has enough to do. */
int upload_send(struct upload_queue *queue, struct link *link, struct error *err);
/* Forgets what was asked for, after a connection is lost. */
void upload_restart(struct upload_queue *queue);
void upload_queue_clear(struct upload_queue *queue);
