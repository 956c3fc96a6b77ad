/* Which step wrote a JUnit or metric file, when several ran at once and all of them found it new.
 * A pure function. */
#pragma once

#include "base/alloc.h"

enum job_word {
    WORD_SHARD,
    WORD_SHARD_FROM_ONE,
    WORD_SHARD_NAME,
    WORD_SLURM_ID,
    WORD_VARIANT,
    WORD_JOB,
    WORD_COUNT
};

enum ownership {
    FILE_OWN,
    FILE_ANOTHERS,
    /* One of several steps wrote it, and each of them has written something. The file is counted
     * for one, but a failure in it could be that of any. */
    FILE_COUNTED_HERE,
    FILE_COUNTED_ELSEWHERE,
    FILE_IN_DOUBT, /* the step cannot show that it has written any */
};

struct found_file {
    char *copy;       /* its name among the attempt's files */
    char *stamp;      /* the same for one version of one file, on every node */
    char *path;       /* absolute */
    size_t chosen_at; /* where in `path` the part begins that a wildcard has matched */
    bool is_metric;
    enum ownership ownership;
};

/* One step of one attempt, which has ended. */
struct finder {
    size_t job;
    char *words[WORD_COUNT]; /* what its job may be called in a file's name; each may be NULL */
    double started;          /* by the file server's clock */
    double ended;
    VEC(struct found_file) files;
    size_t group; /* the same for steps that are linked by files */
};

/* Sets the group of each step, and the ownership of each file. */
void report_owners_decide(struct finder *const *finders, size_t count);
