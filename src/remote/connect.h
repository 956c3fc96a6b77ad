/* Reaching a slurm-ci on the far side that speaks our protocol. */
#pragma once

#include "remote/ssh.h"

/* Returns once it has greeted, with the link at its first frame. Where there is none that fits,
 * it installs one if it can (far_copy.h). Gives up, as ERROR_STOPPED, at `deadline` or when another
 * request to stop arrives. See ssh_explain() for the other kinds. */
int connect_to_server(struct ssh *ssh, const char *destination, double deadline, struct error *err);
/* The status to exit with when a call ends in that error. */
int connect_exit_code(const struct error *err);
