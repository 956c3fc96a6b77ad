/* One attempt to run a job, as this process knows it. docs/architecture.md draws the phases.
 *
 * An attempt is in the highest phase that it has entered. It can skip some: a short job may be
 * first seen when it is ending, and we may stop a job at any point. Its last step is not a phase:
 * once attempt_is_over(), its outcome is written and the job is finished or gets a new attempt. */
#pragma once

#include "engine/verdict.h"
#include "slurm/sbatch.h"
#include "store/attempt.h"

enum phase {
    PHASE_WAITING,    /* for its needs, `prepare` or a free slot */
    PHASE_SUBMITTING, /* it has an intent, and some process is calling sbatch */
    PHASE_UNSURE,     /* that process is done, and there is no id to show */
    PHASE_QUEUED,     /* it has Slurm's id */
    PHASE_RUNNING,    /* its script has written the first record */
    PHASE_ENDING,     /* the script or Slurm says so; the other's word, or files, may be missing */
    PHASE_STOPPING,   /* we are ending it */
    PHASE_COUNT
};

/* Moments are by clock_now(), and 0 means "not yet". */
struct attempt {
    long number;
    char *folder;
    double since[PHASE_COUNT]; /* when we saw it enter each phase */
    struct intent intent;
    double submitted_at; /* when that was written */
    char *id;
    char *cluster; /* that has the job, once sbatch has said so or it has been seen there */
    struct records records;
    size_t logs_opened;
    size_t logs_closed;

    /* If sbatch gave no id. */
    char *complaint;
    enum sbatch_answer answer;

    struct slurm_job slurm; /* `state` is NULL without a record */
    double answered_at;     /* when we asked the question that `slurm` answers */
    int seen_spent; /* answers in a row in which it waited for an allocation that is spent */

    struct stop stop;
    bool cancel_sent;
};

void attempt_clear(struct attempt *attempt);

enum phase attempt_phase(const struct attempt *attempt);
/* Entering a phase again changes nothing. */
void attempt_enter(struct attempt *attempt, enum phase phase);
void attempt_enter_at(struct attempt *attempt, enum phase phase, double moment);
/* Takes over an id, which may be NULL. What Slurm said before was not about that job. */
void attempt_set_id(struct attempt *attempt, char *id);

/* Whether it has an intent and no outcome. */
bool attempt_is_live(const struct attempt *attempt);
/* Whether its script has recorded its start, and its end. */
bool attempt_has_started(const struct attempt *attempt);
bool attempt_has_ended(const struct attempt *attempt);
/* Whether Slurm calls the job over, or has forgotten it. */
bool attempt_has_left_slurm(const struct attempt *attempt);

struct end_facts {
    double now;
    double file_delay;
    bool unreachable; /* Slurm does not answer */
    /* Once it has left Slurm: all its files are there, or it will never write any; else since when
     * they have been waited for. */
    bool complete;
    double waiting_since;
};

/* Whether waiting longer could not change the verdict. A pure function. */
bool attempt_is_over(const struct attempt *attempt, const struct end_facts *facts);
