/* The far side's end of one connection. */
#pragma once

#include <time.h>

#include "base/heartbeat.h"
#include "cli/context.h"
#include "remote/messages.h"

struct session {
    struct link link;
    struct context context;
    struct call_message call;
    double patience; /* seconds of silence after which the near side counts as gone */
    bool collected;
    struct heartbeat *pings;
    clockid_t work_clock; /* the main thread's CPU time */
    struct timespec worked;
};

/* Until heartbeat_stop() on `pings`, tells the near side that we do not hang. */
void session_start_pings(struct session *session);

/* Waits at most that long, and takes in pings and the like. Returns true with any other frame. */
bool session_next(struct session *session, double seconds, struct frame *frame);
/* The same where no other frame is expected. */
void session_wait(struct session *session, double seconds);
/* Waits until all that is queued has been sent. */
void session_flush(struct session *session);
bool session_is_over(const struct session *session);
