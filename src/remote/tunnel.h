/* A program's three standard streams, carried over a link. Each side reads some and writes the
 * others.
 *
 * A side sends only so much beyond what the other has confirmed as written. So both can always read
 * the link, however slow a stream's reader is, and silence on it means that it is dead. */
#pragma once

#include "remote/messages.h"

enum {
    TUNNEL_STREAMS = 3
};

struct tunnel_stream {
    int fd; /* ours to close; -1 once it has ended */
    bool is_read;
    struct buf unwritten;
    size_t written; /* of that */
    bool ends;      /* after it */
    bool failed;    /* it could not be written */
};

struct tunnel {
    struct link *link;
    struct tunnel_stream streams[TUNNEL_STREAMS];
    size_t unconfirmed; /* bytes that we have sent */
    size_t to_confirm;
    double confirmed_at;
};

/* Takes over the descriptors, which may be -1. The near side reads the first, and the far side the
 * other two. */
void tunnel_open(struct tunnel *tunnel, struct link *link, const int fds[TUNNEL_STREAMS],
                 bool near);
/* Moves what it can, after waiting at most that long. Returns whether a stream had bytes for the
 * link, or may have some that must wait. */
bool tunnel_move(struct tunnel *tunnel, double seconds);
/* Takes in the frames that are the tunnel's. Returns true with any other. */
bool tunnel_next(struct tunnel *tunnel, struct frame *frame);
/* Whether all that has come is written. */
bool tunnel_is_drained(const struct tunnel *tunnel);
/* Accepts all zeros. */
void tunnel_clear(struct tunnel *tunnel);
