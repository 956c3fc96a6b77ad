/* Running Slurm's client programs. */
#pragma once

#include "base/process.h"
#include "base/strmap.h"

/* Adds the variables of our own environment that those programs, and so the jobs, may see. */
void slurm_command_environment(struct strmap *env);
bool slurm_command_inherits(const char *name);
/* Fails, with the cure, where SLURM_CONF names no file: Slurm would wait a minute for it. */
int slurm_command_check_configuration(struct error *err);

/* The word that selects this user for sacctmgr, which takes no number. */
char *slurm_command_user(void);

/* process_run() for a question: nothing that the user has set changes the answer, and times are
 * seconds since the epoch. A `timeout` of 0 is the default one. */
int slurm_command_run(struct process *process, double timeout, struct error *err);
/* The same, but a status other than 0 is an error too. */
int slurm_command_check(struct process *process, double timeout, struct error *err);
/* Fills `err` with what a program that has run said, on one line, and returns -1. */
int slurm_command_fail(const struct process *process, struct error *err);
