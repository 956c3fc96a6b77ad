/* Work that goes on in the background after the program that began it has ended. */
#pragma once

#include "base/error.h"

struct daemon {
    char *keeper; /* the identity of the process that cleans up if the work is killed */
    int starter;  /* the pipe on which daemon_start() waits */
};

/* Calls `work` in a new process, in a session of its own and with none of our open files, so that
 * nobody waits for it. The caller must have no threads. Returns when the work has called
 * daemon_ready(), and fails if it ends before that. If the process is killed, so are all that it
 * has started; those that it leaves by returning stay. */
int daemon_start(int (*work)(struct daemon *daemon, void *context, struct error *err),
                 void *context, struct error *err);
void daemon_ready(struct daemon *daemon);
