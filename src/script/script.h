/* Plan -> batch script. Pure: it reads and writes no file. */
#pragma once

#include "base/buf.h"
#include "plan/plan.h"
#include "result/result.h"

/* Where a job's script will run. Borrows everything; all paths are absolute. */
struct script_place {
    const char *run; /* its id; for a shell, that of the earlier run */
    bool shell;      /* see templates/job-shell.sh */
    const char *run_folder;
    const char *folder; /* the attempt's */
    const char *workspace;
    const char *images; /* the folder of pulled container images */
    const char *cache;  /* $SLURM_CI_CACHE */
    const struct origin *origin;
    const char *base_commit; /* or NULL */
    const struct strmap *inherited;
    bool named_variables; /* the run's folder has a file `env` */
    struct strv named;    /* the names of --env */
    long lease;           /* seconds, or UNKNOWN */
    long file_delay;
    long log_limit; /* bytes */
};

/* With the argument "prepare" the script pulls the image and runs `prepare` instead of the job. */
char *script_render(const struct plan *plan, const struct job *job,
                    const struct script_place *place);
/* A script that runs those two in one allocation. */
char *script_pair(const char *first, const char *second);
/* The text of the file `env`. */
char *script_exports(const struct strmap *variables);
