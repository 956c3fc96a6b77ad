/* Running other programs, always from an argument vector. */
#pragma once

#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/signals.h"
#include "base/strv.h"

struct process {
    struct strv argv;    /* argv[0] is looked up in our own PATH */
    struct strv env;     /* NAME=VALUE; empty means our own environment */
    const char *program; /* the file to run, if not argv[0] */
    const char *folder;
    double timeout;         /* seconds; 0 for none */
    size_t max_output;      /* of standard output; 0 means 64 MiB */
    bool interruptible;     /* give up when a request to stop arrives (see signals.h) */
    struct stop_check stop; /* once that says so, it gets SIGTERM and is waited for */

    /* Filled by process_run(). */
    int status;        /* the exit code, or 128+N after signal N */
    struct buf output; /* standard output */
    struct buf errors; /* the first 64 KiB of standard error */
};

/* Runs the program to its end, without input and in a process group that is killed if we give up.
 * It dies with us. Returns 0 whatever its status; fails with ERROR_TIMEOUT, ERROR_STOPPED or
 * ERROR_TOO_LARGE when we gave up on it, and with ERROR_MISSING when there is no such program. */
int process_run(struct process *process, struct error *err);
/* The same, but a status other than 0 is an error too, in the program's own words. */
int process_check(struct process *process, struct error *err);
/* Only starts it, with both streams appended to the file `log`. The caller waits for it. */
pid_t process_start(const struct process *process, const char *log, struct error *err);
void process_clear(struct process *process);

/* The program's path, found as a shell would, or NULL. */
char *process_find(const char *name);
/* The shell's form of a wait status. */
int process_status(int wait_status);

/* Names this process in a way that a reboot or a reused pid does not repeat. */
char *process_identity(void);

enum liveness {
    PROCESS_GONE,
    PROCESS_ALIVE,
    PROCESS_ELSEWHERE
};
/* Whether that process still runs; ELSEWHERE if this host cannot tell. */
enum liveness process_liveness(const char *identity);
/* Whether it still has the claim at `path`: on another host, until that is `patience` seconds old.
 */
bool process_holds(const char *identity, const char *path, double patience);
