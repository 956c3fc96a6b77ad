/* result.json as a struct: all that reporters know of a run, finished or not. Text in it may come
 * from the job and is untrusted. Times are text as clock_format() writes it. */
#pragma once

#include "base/shape.h"
#include "plan/plan.h"
#include "result/comparison.h"
#include "result/verdict.h"

enum {
    RESULT_FORMAT = 1
};

/* WAITING: not yet handed to Slurm, or between two attempts. */
enum state {
    STATE_WAITING,
    STATE_QUEUED,
    STATE_RUNNING,
    STATE_FINISHED
};
extern const char *const state_names[4];

#define TRIGGER_SHELL "shell"

/* Where a run comes from. Whatever is not known is NULL or UNKNOWN. */
struct origin {
    char *name;    /* --name */
    char *site;    /* the site file's `name` */
    char *trigger; /* manual, workflow, nightly, poll, bisect, doctor or shell */
    char *series;  /* of a night: the command that tells its series from others of the branch */
    char *event;
    char *repository; /* OWNER/NAME, or a remote's address without credentials */
    char *server;     /* the web address of the GitHub that has OWNER/NAME */
    char *folder;     /* where it was started, if there is no `repository` */
    char *subfolder;  /* of the repository, where the workspace is not its top */
    char *commit;
    bool uncommitted; /* tracked files differed from the commit */
    char *branch;
    bool default_branch; /* a commit of the default branch, and no pull request's */
    bool fork;           /* the code is a fork's, or was named by a commit id and may be one's */
    long pull_request;
    char *workflow_run;
    long workflow_attempt;
    char *rerun_of;       /* the run that this one repeats in part */
    bool accepts_metrics; /* its metrics start a new baseline */
    bool sandbox;         /* it ran on the throwaway cluster */
    char *command;        /* shell text that runs it again */
};

/* `total` includes the other two; all are UNKNOWN where no JUnit file was asked for. */
struct test_totals {
    long total;
    long failed;
    long skipped;
};

enum test_status {
    TEST_PASSED,
    TEST_FAILED,
    TEST_SKIPPED
};

/* One line of tests.jsonl; also a failed test in a job's result, there without its output. */
struct test_case {
    char *name;
    char *step;
    enum test_status status;
    double seconds;
    char *message;
    char *file; /* relative to the workspace where it lies inside */
    long line;
    char *output; /* of a failed test: its last few KiB */
    bool flaky;   /* it passed on a retry; the four above are of its last failure */
};

struct step_result {
    char *name;
    long exit_code;       /* UNKNOWN if it did not run, or has not ended */
    enum verdict verdict; /* PASSED, FAILED or TIMEOUT; NONE if it did not run to its own end */
    char *reason;         /* why it did not pass */
    double started;       /* seconds after the job's start */
    double seconds;
    struct test_totals tests;
    struct numbers metrics;
};

struct metric_result {
    char *name;
    double value;
    enum better better;
    double tolerance;
    double baseline;    /* NAN without one */
    long baseline_runs; /* how many runs gave it */
    bool regressed;
};

struct gpu_result {
    char *model;
    char *driver;
    long found;              /* working GPUs on all the job's nodes */
    double peak_utilization; /* percent */
    double peak_memory_mib;
};

struct attempt_result {
    char *slurm_id;
    enum verdict verdict;
    char *reason;
    char *nodes;
    double submitted; /* seconds after the run was created */
    double queue_seconds;
    double run_seconds;
    char *folder; /* in the archive */
};

struct slurm_result {
    char *id;
    char *state; /* NULL when Slurm has forgotten the job */
    char *nodes;
    char *partition;
    char *cluster; /* NULL unless sbatch named it, or it is not the submitting host's own */
};

/* The line of a red job's log that best says why. Where there is none, `text` and `step` are NULL.
 */
struct cause {
    char *step; /* the step's name, or CAUSE_PREPARE for the log of `prepare` where no step began */
    long line;  /* of that log, from 1, counted by line feeds as an editor does */
    char *text; /* one line without colours, of at most CAUSE_MAX bytes; it may join a few */
};

#define CAUSE_PREPARE "prepare"

enum {
    CAUSE_MAX = 400
};

/* How a job with `cache` started. `reason` is NULL for any other, and until that is known. */
struct cache_result {
    bool warm;
    char *reason; /* why not; if warm, from which run */
};

/* Of the latest attempt, except for `attempts` and `gpu_seconds`. */
struct job_result {
    char *name;
    char *base;
    char *group;
    char *variant;
    char *target;
    enum side side;
    enum state state;
    enum verdict verdict;
    long exit_code;
    char *reason; /* while unfinished, what it waits for, in plain words */
    struct cause cause;
    char *estimated_start;
    bool allow_failure;
    bool flaky;     /* it passed on a try after one that had failed; `attempts` has that one */
    bool first_red; /* it has set off fail-fast, so its verdict is the run's */
    char *blocked_by;
    char *workspace;    /* a path of the cluster, so it is never posted */
    char *carried_from; /* the earlier run in which it ran, and that has its logs */
    struct slurm_result slurm;
    VEC(struct attempt_result) attempts;
    long gpus;
    double queue_seconds;
    double run_seconds;
    double gpu_seconds;
    VEC(struct step_result) steps;
    struct test_totals tests;
    VEC(struct test_case) failed_tests; /* the first FAILED_TESTS_MAX */
    VEC(struct test_case) flaky_tests;  /* as many of those that passed on a retry */
    struct numbers metrics;
    VEC(struct metric_result) metric_details;
    struct gpu_result gpu;
    struct cache_result cache;
    struct strv notes; /* worth saying, but no part of the verdict */
};

enum {
    FAILED_TESTS_MAX = 100
};

struct result {
    long format;
    char *run;
    enum state state;
    enum verdict verdict;
    long exit_code;
    char *reason;
    struct origin origin; /* its keys stand at the top level */
    char *mode;
    char *created;
    char *finished;
    double gpu_seconds;
    char *archive;  /* NULL until it exists, or if it could not be written */
    char *logs_url; /* where the site's `publish` has put its files; NULL until it has */
    struct comparison comparison;
    VEC(struct job_result) jobs; /* in the plan's order */
};

extern const struct shape origin_shape, test_case_shape, step_result_shape, metric_result_shape,
    attempt_result_shape, cause_shape, job_result_shape, result_shape;
extern const struct shape cache_result_shape;

/* Returns 1, or 0 where there is no such file. Refuses a newer format. */
int result_load(struct result *result, const char *path, struct error *err);
/* For a result that was read from JSON, where a refusal has no verdict. result_load() does this. */
void result_restore_verdicts(struct result *result);
/* The text of result.json. */
char *result_format(const struct result *result);
void result_clear(struct result *result);
void origin_clear(struct origin *origin);
void test_case_clear(struct test_case *test);
void cause_clear(struct cause *cause);
void job_result_clear(struct job_result *job);

/* The step that shows best how the job ended: the first bad one, else the last begun; or NULL. */
const struct step_result *job_deciding_step(const struct job_result *job);
/* Marks the result of a job that ran in `run` as carried over, unless it is already. */
void job_result_carry(struct job_result *job, const char *run);
/* The `reason` that goes with a `blocked_by`. */
char *job_blocked_reason(const char *blocker);
/* Adds `more` to `sum`, where it is known. */
void test_totals_add(struct test_totals *sum, const struct test_totals *more);
