/* What `check` finds: each job of a job file in each mode, and what the cluster says to it. */
#pragma once

#include "plan/planner.h"
#include "slurm/cluster.h"

enum review_answer {
    REVIEW_NOT_ASKED,
    REVIEW_ACCEPTED,
    REVIEW_REFUSED,
    REVIEW_UNCLEAR,
};
extern const char *const review_answer_names[4];

/* Shards count as one job, and the amounts are those of one shard. */
struct job_review {
    char *name;
    char *mode;
    char *target;
    long shards;
    long nodes;
    long gpus;
    long time_seconds;
    double gpu_hours; /* of all its shards; NAN without a time limit */
    struct strmap slurm;
    enum review_answer cluster;
    char *reason;
    long node_gpus; /* these two are the job's, and not shown */
    long retries;
};

struct check_review {
    long format;
    bool valid;
    char *error;
    char *job_file;
    char *site_file;
    VEC(struct job_review) jobs;
    struct strv notes;
};

extern const struct shape check_review_shape;

/* Adds the jobs of the request's file, in its mode or else in all. */
int check_review_file(struct check_review *review, const struct plan_request *request,
                      const struct site *site, struct error *err);
/* Asks once for each distinct request, and queues nothing. Fails if a job is refused; a cluster
 * that cannot be asked is only noted. */
int check_review_ask(struct check_review *review, struct cluster *cluster, const struct site *site,
                     struct error *err);
void check_review_clear(struct check_review *review);
