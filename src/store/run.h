/* A run's folder: the only state there is. docs/architecture.md has its layout. */
#pragma once

#include "base/secrets.h"
#include "plan/event_jobs.h"
#include "plan/plan.h"
#include "result/result.h"
#include "store/store.h"

enum {
    RUN_FORMAT = 1
};

/* What is fixed when a run is created. */
struct run_spec {
    long format;
    struct origin origin;
    struct plan plan;
    struct event_jobs selection;
    char *workspace;            /* absolute: where jobs without a copy of their own work */
    struct strmap inherited;    /* PATH and the like, as the submitter had them */
    char *loaded_modules;       /* LOADEDMODULES at submission; format 1 may lack it */
    bool named_variables;       /* the folder has a file `env` with the values of --env */
    struct strv variable_names; /* of --env; format 1 may lack them */
    struct secrets secrets;     /* of those values; format 1 may lack them */
    struct strv secret_names;   /* of --secret */
    bool site_secrets;          /* it has those of its repository in the site file too */
    struct secrets masked;      /* the values of both, which nothing may show */
    bool has_environment;       /* see run_environment.h */
    char *base_commit;          /* of a pull request, or NULL */
    char *sandbox;              /* the folder of the sandbox that it was created in, or NULL */
    long lease;                 /* seconds; UNKNOWN for a run that outlives its watchers */
    long queue_timeout;         /* seconds, or UNKNOWN */
    long file_delay;
    long log_limit;      /* read it with run_log_limit() */
    bool report;         /* whether it reports on its commit */
    bool comments;       /* whether it also keeps a comment on its pull request */
    bool publishes_logs; /* whether the site's `publish` is to get its files */
    char *site_id;       /* see site_id.h; NULL unless some side reports */
    char *skip_reason;   /* why the plan is empty, if not for lack of a job that applies */
    char *artifact_name; /* or NULL for the usual one */
    bool came_over_ssh;  /* on the far side; `copied_from` says so on the near one */
    char *copied_from;   /* the destination of --ssh, where the run itself and its workspace are */
    struct strmap cache_settings; /* see engine/cache_key.h */
};

struct run {
    struct store store;
    char *id;
    char *folder;
    struct run_spec spec;
};

extern const struct shape run_spec_shape;

/* Takes a new id and makes its folder, leaving `spec` to be filled. Until run_publish() no other
 * process acts on the run. */
int run_begin(struct run *run, const struct store *store, struct error *err);
/* The same for a copy of a run that has its id; the folder may be there already. */
int run_begin_as(struct run *run, const struct store *store, const char *id, struct error *err);
/* The same for a dry run: the id is "RUN", and nothing is made. */
void run_locate_dry(struct run *run, const struct store *store);
int run_publish(struct run *run, struct error *err);
int run_open(struct run *run, const struct store *store, const char *id, struct error *err);
/* Deletes the folder of the run, but not its entry in the history. */
int run_remove(const struct store *store, const char *id, struct error *err);
/* Accepts all zeros. */
void run_clear(struct run *run);

/* The path of something in the run's folder. */
char *run_path(const struct run *run, const char *format, ...) PRINTF_LIKE(2);
/* The folder that the job works in. That of a lasting workspace is known once the run has taken it.
 */
char *run_workspace(const struct run *run, const struct job *job);
/* The folder of a variant's copy of the workspace, or of a side's checkout. */
char *run_copy_path(const struct run *run, const char *name);
char *run_archive_path(const struct run *run);

/* Fills `selection`, which owns nothing, with the spec's, or with what format 1 has for it. */
void run_selection(const struct run *run, struct event_jobs *selection);
/* Bytes that one step may write. */
long run_log_limit(const struct run *run);

/* The folder of the sandbox that this process is in, or NULL. */
const char *current_sandbox(void);

/* Before it is published: makes the run that of a `slurm-ci shell` for the run `earlier`. */
int run_make_shell(const struct run *run, const char *earlier, struct error *err);
/* That id, or NULL for any other run. */
char *run_shell_of(const struct run *run);

bool run_is_finished(const struct run *run);
/* Returns 1 with the final result, or 0 while the run is unfinished. */
int run_result(const struct run *run, struct result *result, struct error *err);
/* Asks whoever moves the run on to cancel it. The first reason stays. */
int run_request_cancel(const struct run *run, const char *reason, struct error *err);
/* That reason, or NULL. */
char *run_cancel_reason(const struct run *run);
/* Takes a finished run with no pending report off the list of active ones. */
void run_deactivate(const struct run *run);
