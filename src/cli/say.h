/* The tool's own words, on standard error. */
#pragma once

#include "base/error.h"

/* Prints "slurm-ci: ..." as one line. Untrusted text is safe in it: it can act neither on a
 * terminal nor as a workflow command. */
void say(const char *format, ...) PRINTF_LIKE(1);

/* Hands what modules notify of to say(). */
extern const struct notifier say_notifier;

/* Sends the lines of say() there instead of printing them; NULL ends that. */
void say_divert(const struct notifier *to);
