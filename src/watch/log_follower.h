/* Following logs onto the standard streams, from a thread of its own: a reader that is slow or
 * gone holds up nothing else. What is handed over here appears in that order. */
#pragma once

#include "base/error.h"

/* With `several` jobs, each line says whose it is. Until display_close(), say() comes here too. */
struct display *display_open(bool several, double pause);
/* Follows the log at `path` until it is said to be complete. `heading` may be NULL. */
void display_log(struct display *display, const char *job, const char *title, const char *heading,
                 const char *path, bool complete);
void display_text(struct display *display, int fd, const char *text);
/* The line that a terminal shows while nothing else happens, or NULL. */
void display_status(struct display *display, const char *line);
/* Waits until all is written, but only briefly once a request to stop has come. Returns whether
 * standard output took it all. */
bool display_close(struct display *display);
