/* What the files of the engine share. All of it is a cache of the run's folder, but for what Slurm
 * last said and when to ask again. Moments are by clock_now(), and 0 means "not yet". */
#pragma once

#include "base/lock.h"
#include "engine/attempt.h"
#include "engine/engine.h"
#include "engine/report_owners.h"

/* A step that has JUnit or metric files. */
struct step_reports {
    long attempt;
    size_t index;
    struct strv patterns;
    struct finder finder; /* its `ended` is NAN while it runs */
    bool undecided;       /* a step that still runs could change whose its files are */
};

struct shared_reports {
    VEC(struct step_reports) steps;
    long attempts_read; /* of those that are over */
    long judged;        /* the attempt that is only waiting for its verdict */
};

/* What is done for a job on the submitting host. */
struct preparation {
    const char *wait; /* why the job waits for it, or NULL */
    /* The rest is kept by the first of the shards that share it. */
    bool copied;
    enum verdict verdict; /* NONE until it has ended */
    int exit_code;
    char *reason;
    struct cause cause;
    bool log_opened;
    bool log_closed;
};

/* What the jobs with one base have come to. They stand together in the plan. */
struct job_set {
    struct task *items;
    size_t count;
    bool settled;
    const char *unpassed; /* the first that is finished and lets no other job follow */
    bool unfinished;
    long occupied; /* slots of max-parallel */
};

enum retry_kind {
    RETRY_FAULT,
    RETRY_PREEMPTED,
    RETRY_FAILED,
    RETRY_KINDS
};

struct retry_state {
    long used[RETRY_KINDS];
    char *last_failure;                 /* the reason of the last attempt that failed */
    VEC(struct test_case) failed_tests; /* of all those */
};

/* A job of the plan, and its latest attempt. */
struct task {
    size_t index;
    const struct job *job;
    struct job_result *result;
    struct attempt attempt;
    size_t past_attempts; /* the entries of result->attempts that are over */
    double past_gpu_seconds;
    struct retry_state retries;
    long signalled_in;   /* of the last outcome */
    long unclear;        /* submissions in a row that came to nothing */
    bool takes_any_node; /* no node is avoided any more */
    struct strv avoid;
    double waiting_since;
    struct preparation preparation;
    struct shared_reports reports;
    struct job_set *set;
    VEC(struct job_set *) needs; /* kept by the first of its shards */
    const char *awaited;         /* one of those that has not ended, or NULL */
};

struct job_limit {
    double count_at;    /* no room before then */
    double alone_since; /* since when other runs have all the room */
    double ask_at;
    struct strv gone; /* the names of other runs' jobs that have left Slurm */
};

struct engine {
    const struct run *run;
    const struct site *site;
    struct cluster *cluster;
    struct engine_hooks hooks;
    struct task *tasks;
    size_t count;
    struct job_set *job_sets;
    struct result result;
    struct baselines *baselines;
    unsigned version;
    bool finished;
    double began_preparing; /* when we last started a supervisor, or 0 */

    double file_clock;   /* clock_now() minus the file server's clock */
    double created;      /* the run's, by the file server's clock */
    double refreshed_at; /* when we last made NFS look again */
    size_t next_look;    /* the queued task whose turn it is */
    double reports_looked_at;
    bool reports_changed;
    double cancelled_at;
    char *cancel_reason;
    const struct task *first_red; /* that has set off fail-fast, or NULL */

    double backoff_start; /* since when the questions to Slurm grow rarer */
    double asked_at;      /* the last question, answered or not */
    double unreachable_since;
    struct slurm_jobs listing; /* the last answer, until it has been swept for strays */
    struct strv past_names;    /* the names of attempts that are over */

    double busy_until; /* no submission before then */
    double busy_pause;
    char *busy_reason;
    struct job_limit job_limit;
};

#define EACH_TASK(each, engine)                                                                    \
    for (struct task *each = (engine)->tasks; each < (engine)->tasks + (engine)->count; each++)

/* task.c: a job's attempts, as the run's folder has them */
void task_load(struct engine *engine, struct task *task);
/* Reads the live attempt's records. */
void task_look(struct engine *engine, struct task *task, bool refresh);
/* Claims the outcome of the attempt, and goes on from the outcome that won. */
void task_conclude(struct engine *engine, struct task *task, struct outcome *outcome);
/* Finishes a task that has no live attempt. */
void task_abandon(struct engine *engine, struct task *task, enum verdict verdict, int exit_code,
                  const char *reason, const char *blocked_by);
/* Records why we end the live attempt, and tells its script. */
void task_stop(struct task *task, enum verdict verdict, bool retry, const char *reason);
/* Ends a task, waiting or live. Without `even_if_ended`, a job that has recorded its end keeps its
 * own verdict. */
void task_cancel(struct engine *engine, struct task *task, enum verdict verdict, const char *reason,
                 bool even_if_ended);
/* Takes over a reason that another process has recorded. */
void task_read_stop(struct task *task);
void task_clear(struct task *task);
bool task_is_waiting(const struct task *task);
/* Seconds, or UNKNOWN. */
long task_queue_timeout(const struct engine *engine, const struct task *task);
/* The moment at which a file in `folder` was written; NAN if it is missing. */
double engine_moment(const struct engine *engine, const char *folder, const char *name);
/* The same for a mark that is set now unless it is there, so that a wait outlasts the process. */
double engine_since(const struct engine *engine, const char *folder, const char *name);

/* task_result.c */
/* Brings the task's result up to date with its live attempt. */
void task_update_result(struct engine *engine, struct task *task);
/* Fills a result with all that the attempt shows, short of a verdict. */
void task_fill_result(const struct engine *engine, const struct task *task,
                      struct job_result *result);
/* Takes `latest` as the task's result, with the attempts before it. */
void task_set_result(struct engine *engine, struct task *task, struct job_result *latest);

/* task_logs.c: with `over`, no log is waited for any more. */
void task_show_logs(const struct engine *engine, struct task *task, bool over);

/* prepare.c: prepares the tasks that `ready` marks by their index, and leaves those marked whose
 * workspace is ready. If one's never will be, finishes it. */
void prepare_tasks(struct engine *engine, bool *ready);
/* Ends the task's preparation. Returns false while that is worth waiting for. */
bool prepare_stop(struct engine *engine, struct task *task, enum verdict verdict,
                  const char *reason);
/* Shows its log. */
void prepare_look(struct engine *engine, struct task *task);

/* needs.c: finds each task's set and needs, once. */
void needs_link(struct engine *engine);
/* Brings the sets and `awaited` up to date, and skips the tasks whose needs have not passed. */
void needs_settle(struct engine *engine);

/* retry.c: makes the outcome's `next` a retry, if the job may have one. */
void retry_choose(const struct engine *engine, const struct task *task, bool cluster_at_fault,
                  struct outcome *outcome);
bool retry_is_left(const struct task *task, enum retry_kind kind);
/* Takes in an outcome that is followed by a retry. */
void retry_count(struct task *task, const struct outcome *outcome);
/* Marks the last attempt's result, if it is a pass after a failure. */
void retry_mark_flaky(const struct task *task, struct job_result *job);
void retry_state_clear(struct retry_state *retries);

/* fail_fast.c: finds the first red job. The second also ends those that are not `always`. */
void fail_fast_look(struct engine *engine);
void fail_fast_stop_others(struct engine *engine);
/* Whether it has been set off, and does not spare the task. */
bool fail_fast_ends(const struct engine *engine, const struct task *task);
/* Whether the live attempt has failed, and its verdict would set it off. */
bool fail_fast_is_at_stake(const struct engine *engine, const struct task *task);

/* submit.c: submits what is ready, and returns whether more could be at once. */
bool submit_ready(struct engine *engine);
/* For a live attempt that has no id: finds out whether its submitter is done with it, and then
 * resolves it once Slurm has been asked. */
void submit_look(struct engine *engine, struct task *task);
void submit_resolve(struct engine *engine, struct task *task);

/* job_limit.c: how many more jobs may be submitted now, for as long as `lock` is kept. */
long job_limit_room(struct engine *engine, struct lock *lock);

/* locate.c: notes the attempt's cluster, unless that is NULL or it has one. */
void locate_set(struct engine *engine, struct attempt *attempt, const char *cluster);
/* Takes over one that another process has noted. */
void locate_read(struct attempt *attempt);
/* Where the job should be, and where it could be, as lists for setup_find_clusters(). `cluster` is
 * the attempt's. */
const char *locate_expected(const struct job *job, const char *cluster);
const char *locate_possible(const struct job *job, const char *cluster);
/* For a question about the attempt's record in Slurm. */
struct cluster locate_cluster(const struct engine *engine, const struct attempt *attempt);

/* query_schedule.c: when Slurm should next be asked; INFINITY if there is nothing to ask. */
double query_due(const struct engine *engine);
bool query_wants_answer(const struct attempt *attempt);

/* query.c */
void query_slurm(struct engine *engine);
/* Cancels the jobs of stopped attempts, and any that outlive their attempt. */
void query_cancel(struct engine *engine);

/* look_schedule.c: reads the records that are due. */
void look_at_tasks(struct engine *engine);

/* shared_reports.c: for an attempt that is over, whether it is known which files are its own. */
bool shared_reports_are_decided(struct engine *engine, struct task *task);
/* The files that the step of the live attempt found, or NULL. */
const struct finder *shared_reports_of(const struct task *task, size_t index);
void shared_reports_clear(struct shared_reports *reports);

/* check_steps.c: fills in tests and metrics. Returns the first thing that did not hold, or NULL. */
char *check_steps(const struct engine *engine, const struct task *task, struct job_result *job);

/* explain.c: adds the cause and notes to a result that has its verdict. */
void explain_attempt(const struct engine *engine, const struct task *task, struct job_result *job);
/* The same for the task's own `preparation`. */
void explain_preparation(const struct engine *engine, struct task *task);

/* launch_fault.c: whether Slurm calls the job cancelled between getting nodes and starting. */
bool launch_was_cancelled(const struct attempt *attempt);
/* Why that was the cluster's doing, or NULL. Asks Slurm. */
char *launch_fault(const struct engine *engine, const struct attempt *attempt);

/* conclude.c: stops a live attempt that has no future, and concludes one that is over. */
void conclude_if_over(struct engine *engine, struct task *task);

/* finish.c: packs the archive, and stores the result. */
void finish_run(struct engine *engine);
/* Takes the stored result as the engine's own; returns whether there is one. */
bool finish_load(struct engine *engine);
