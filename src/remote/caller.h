/* The near side's end of one call, which outlasts any number of lost connections. */
#pragma once

#include "remote/mirror.h"
#include "remote/ssh.h"
#include "remote/upload.h"

/* All zeros but for the destination, the call and the mirror's first members. */
struct caller {
    const char *destination;
    struct call_message call;
    struct upload_queue upload;
    struct mirror mirror;
    struct buf output; /* of a command or a dry run */
    bool ended;        /* by the far side's word or by a failure, with: */
    int status;
    struct error error; /* empty without one */

    struct ssh ssh;
    bool has_logged_in;
    bool has_connected; /* to a slurm-ci that fits */
    int failures;       /* in a row */
    double connected_at;
    double progress_at; /* when something new last came */
    double pinged_at;
    double retry_at;
    double cancelled_at;
};

/* Does what is due, and waits at most a moment. */
void caller_step(struct caller *caller);
/* Once a result has ended the call: listens on, while the far side publishes the logs. */
void caller_await_logs_url(struct caller *caller);
void caller_cancel(struct caller *caller, const char *reason);
/* Prints the error and the output, and returns the status to exit with. */
int caller_report(struct caller *caller);
void caller_clear(struct caller *caller);
