/* Following logs onto the standard streams, from a thread of its own: a reader that is slow or
 * gone holds up nothing else. What is handed over here appears in that order. */
#pragma once

#include "base/secrets.h"

/* With `several` jobs, each line says whose it is. Until log_follower_close(), say() comes here
 * too. */
struct log_follower *log_follower_open(const struct secrets *secrets, bool several, double pause);
/* Follows the log at `path` until it is said to be complete. `heading` may be NULL. */
void log_follower_log(struct log_follower *follower, const char *job, const char *title,
                      const char *heading, const char *path, bool complete);
/* Writes the rest of every log, and then the text. See streams_text() for where it goes. */
void log_follower_conclude(struct log_follower *follower, const char *text);
/* The line that a terminal shows while nothing else happens, or NULL. */
void log_follower_status(struct log_follower *follower, const char *line);
/* Waits until all is written, but only briefly once a request to stop has come. Returns whether
 * standard output took it all. */
bool log_follower_close(struct log_follower *follower);
