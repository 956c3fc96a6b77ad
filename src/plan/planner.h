/* Event + job file + site file + options -> plan. Asks neither Slurm nor GitHub. */
#pragma once

#include "plan/event_jobs.h"
#include "plan/plan.h"
#include "plan/site.h"

/* What `on` is matched against. */
struct event {
    char *name;   /* as GitHub names it; NULL for a run by hand */
    char *branch; /* the pushed branch, or a pull request's base; may be NULL */
    char *tag;    /* the pushed tag, or NULL */
    bool paths_known;
    struct strv paths;
    /* Of a pull request. With all zeros, `drafts` and `labels` leave no job out. */
    bool draft;
    bool labels_known;
    struct strv labels;
    bool labels_unwatched; /* a new label would start no run */
    /* Of a push, a dispatch or the like. */
    bool pull_follows; /* a pull request of the branch gets a run of its own */
};

extern const struct shape event_shape;
void event_clear(struct event *event);

/* What the user asked for. Borrows everything; what is NULL or empty was not given. */
struct plan_request {
    const char *file;    /* the job file, used unless there is a command or a script */
    const char *script;  /* the path of a user's sbatch script */
    struct strv command; /* with `script`, its arguments */
    struct strv jobs;
    bool every_job; /* whatever their `on` says, and though no one run could afford them all */
    const char *target;
    const char *mode;
    bool mode_optional;  /* a mode that no job has is no error */
    struct strmap slurm; /* by sbatch's long names */
    struct strv sbatch;  /* raw arguments of sbatch, as in --exclusive or -w gpu1 */
    struct strmap
        from_variables; /* options that SBATCH_ACCOUNT and its like give: the lowest layer */
    struct strv modules;
    const char *container;
    struct strv artifacts;
    struct strv junit;
    const char *min_tests;
    const char *infra_retries;
    const struct event *event; /* NULL for a run by hand */
    struct notifier notifier;
};

/* Fills `plan`, which is all zeros, and enforces the site's limits on one run.
 * The kind is ERROR_MISSING where the first of `jobs` is not in the file: it may be a command.
 * For another of them, or the mode, it is ERROR_NO_SUCH_NAME. See also ERROR_SETUP. */
int plan_make(struct plan *plan, const struct plan_request *request, const struct site *site,
              struct error *err);
/* Fills `selection`, which is all zeros, for the request's event. A command or a script counts
 * beside the jobs of the file. It stays unknown without an event, and where the file is at fault.
 */
void plan_select(struct event_jobs *selection, const struct plan_request *request,
                 const struct site *site);
/* Whether the job file can be read, and has `git-history`. */
bool plan_wants_git_history(const char *file);
/* Appends the modes of a job file, starting with "smoke". */
int plan_modes(const char *file, struct strv *modes, struct error *err);
