/* Frames over a pair of descriptors, which never block. A frame is a letter for its type, the
 * length of the rest in four bytes (highest first), and the rest. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

enum {
    FRAME_MAX = 64 * 1024 * 1024,
    FRAME_CHUNK = 256 * 1024, /* of a file */
};

struct frame {
    char type;
    const char *bytes; /* good until the link is used again */
    size_t length;
};

struct link {
    int in;
    int out;
    struct buf inbox;
    size_t taken; /* of the inbox */
    struct buf outbox;
    size_t sent;
    bool ended;          /* nothing more will come */
    _Atomic bool broken; /* nothing more can be sent */
    bool oversized;      /* the other side has announced a frame past FRAME_MAX */
    double heard_at;
    double sent_at;
};

void link_open(struct link *link, int in, int out);
/* Closes neither descriptor. Accepts all zeros. */
void link_clear(struct link *link);

/* Queues a frame whose content is `head` and then `bytes`. */
void link_put(struct link *link, char type, const char *head, const void *bytes, size_t length);
/* Queues an empty frame and sends what it can. This alone may be called from a second thread. */
void link_nudge(struct link *link, char type);
/* Bytes that are queued and not sent. */
size_t link_backlog(const struct link *link);
/* Sends and receives what it can, after waiting at most that long for either to be possible. */
void link_exchange(struct link *link, double seconds);
/* The next whole frame that has come, if any. */
bool link_take(struct link *link, struct frame *frame);
