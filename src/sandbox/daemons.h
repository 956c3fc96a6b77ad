/* Starting the sandbox's daemons. */
#pragma once

#include "sandbox/layout.h"

/* Fails, naming the package, if a program that these options need is not installed. */
int daemons_check(const struct sandbox_options *options, struct error *err);
/* Starts them as children of this process, and returns when every node has joined. Gives up when
 * `stop_fd` can be read. Ending them is the caller's work, also after a failure. */
int daemons_start(const struct layout *layout, int stop_fd, struct error *err);
