/* The sandbox's configuration: its files, and the environment that leads to them. */
#pragma once

#include "sandbox/layout.h"

/* Points this process at the sandbox, and away from any cluster or job that it ran in. */
void files_enter(const struct layout *layout);
/* Fills the folder. Call files_enter() first: this asks Slurm's programs what they can do. */
int files_write(const struct layout *layout, struct error *err);
/* Whether this host's name stands for 127.0.0.1. Slurm can be told to listen on that name alone,
 * and on no other single address. */
bool host_name_is_loopback(void);
