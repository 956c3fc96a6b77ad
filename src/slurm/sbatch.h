/* Submitting, through the sbatch program and whatever a site has wrapped around it. */
#pragma once

#include "base/process.h"
#include "base/strmap.h"
#include "base/strv.h"

/* A variable by which a job can tell that sbatch has passed its environment on. */
#define SBATCH_EXPORTED_MARK "ci_exported"

/* Borrows everything. */
struct sbatch_request {
    const char *name;
    const char *script;
    const char *log;    /* any absolute path; escaped for Slurm here */
    const char *folder; /* where sbatch runs, and the job starts */
    const struct strmap *options;
    const struct strv *avoid;      /* host lists to exclude, beside the options' own; may be NULL */
    const struct strmap *env;      /* NULL for the short list of our own */
    bool test_only;                /* only ask whether Slurm would take it */
    const struct strv *busy_words; /* the site's own for "try later"; may be NULL */
};

struct sbatch_job {
    char *id;
    char *cluster; /* NULL unless sbatch names one */
};

void sbatch_job_clear(struct sbatch_job *job);

enum sbatch_answer {
    SBATCH_QUEUED,  /* or, with test_only, would be */
    SBATCH_UNCLEAR, /* the job may or may not be queued: look for its name */
    SBATCH_BUSY,    /* not queued, and worth trying later: a submit limit, a drained partition */
    SBATCH_REFUSED, /* not worth trying again; a wrapper may still have queued it */
};

/* The command, starting with "sbatch". */
void sbatch_command(const struct sbatch_request *request, struct strv *argv);
/* Runs it with a clean environment. QUEUED fills `job`, unless with test_only; the others fill
 * `err` with sbatch's own words. Gives up, as UNCLEAR, when a request to stop arrives. */
enum sbatch_answer sbatch_submit(const struct sbatch_request *request, struct sbatch_job *job,
                                 struct error *err);
/* The second half of that: what an sbatch that has run meant. */
enum sbatch_answer sbatch_interpret(const struct process *sbatch,
                                    const struct sbatch_request *request, struct sbatch_job *job,
                                    struct error *err);

/* Adds the few variables of our own environment that a job inherits. */
void sbatch_inherited(struct strmap *env);
