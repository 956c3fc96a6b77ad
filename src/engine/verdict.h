/* The verdict of one attempt, as a pure function of what is known about it. */
#pragma once

#include "plan/plan.h"
#include "result/verdict.h"
#include "script/records.h"
#include "slurm/cluster.h"

#define LEASE_EXPIRED                                                                              \
    "the slurm-ci that watched the job was killed or cut off, so the lease expired"

/* Our own reason for ending an attempt. */
struct stop {
    enum verdict verdict; /* NONE if we did not */
    bool retry;
    char *reason;
};

struct verdict_facts {
    const struct job *job;
    struct stop stop;
    const struct slurm_job *slurm; /* its last record; NULL when Slurm has forgotten the job */
    const char *logged_state;      /* then: the state that Slurm wrote into its log, or NULL */
    const struct records *records;
    long signalled_before;    /* as in struct outcome, of the job's last attempt */
    const char *launch_fault; /* why it never started, although Slurm calls it cancelled */
    const char *missing_file; /* announced by the script, but never seen whole */
    const char *unmet;        /* the first expectation that did not hold */
    const char *sign;         /* why the first failure is the cluster's; see fault_signs.h */
};

struct decision {
    enum verdict verdict;
    int exit_code;
    char *reason;
    bool retry;         /* another attempt could go better */
    bool node_at_fault; /* and it should be elsewhere */
    bool only_suspect;  /* but the cause may be the job's own, so other runs keep the node */
    bool preempted;     /* or requeued */
    bool by_sign;       /* `sign` has decided */
    long signalled_in;  /* as in struct outcome */
};

struct decision verdict_decide(const struct verdict_facts *facts);
/* Why a step that ended by itself did not pass, without its name; NULL if it exited with 0. */
char *step_failure(const struct step *step, const struct step_record *record);
enum verdict step_verdict(const struct step_record *record);
/* Whether Slurm's state is a final one that we know. */
bool slurm_is_over(const struct slurm_job *job);
/* Whether the script ended by itself, as far as Slurm knows. */
bool slurm_ran_out(const struct slurm_job *job);
