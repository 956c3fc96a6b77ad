/* The background process that copies a variant's workspace, or runs a job's `prepare`. */
#pragma once

#include "base/process.h"
#include "result/verdict.h"
#include "store/run.h"

/* The hidden command: slurm-ci supervise STATE-FOLDER RUN JOB-INDEX WORK SLOTS */
#define SUPERVISOR_COMMAND "supervise"

enum supervisor_work {
    WORK_COPY,
    WORK_SCRIPT,
    WORK_COUNT
};
extern const char *const supervisor_work_names[WORK_COUNT];

struct supervisor_order {
    const struct run *run;
    size_t job;
    enum supervisor_work work;
    long slots; /* how many of the run's repository may do such work at once */
};

/* Sets up this program, for a hidden command that outlives us. The caller adds the arguments. */
void supervisor_own_program(struct process *process);
/* Starts this program again for it. Returns once a supervisor, this or another, has the lock. */
int supervisor_start(const struct supervisor_order *order, struct error *err);
/* What that program then does. */
int supervisor_main(struct supervisor_order *order, struct error *err);

/* The rest take the job's attempt_prepare_folder(). */
bool supervisor_is_alive(const char *folder);
/* Sets the mark `done` unless it is there, which also ends a supervisor that is at work. */
void supervisor_set_verdict(const char *folder, enum verdict verdict, const char *reason);
/* Kills what a supervisor on this host has left running by dying together with its keeper. */
void supervisor_kill_leftovers(const char *folder);
