/* What the history says of a span of time: the content of `slurm-ci report`. */
#pragma once

#include "report/flaky.h"
#include "report/trends.h"
#include "report/usage.h"

enum {
    HISTORY_PAGE_FORMAT = 1
};

struct history_page_run {
    char *run;
    char *name;
    char *trigger;
    char *series;
    char *server;
    char *repository;
    char *branch;
    char *commit;
    bool uncommitted;
    long pull_request;
    char *workflow_run;
    long workflow_attempt;
    char *rerun_of;
    char *logs_url;
    enum verdict verdict;
    bool flaky; /* some job passed only on a retry */
    char *reason;
    char *cause;
    double queue_seconds; /* the longest of its jobs', but for carried ones */
    double run_seconds;   /* likewise */
    double gpu_seconds;
};

struct history_page {
    long format;
    char *since;
    char *until;
    char *repository;                  /* NULL for all */
    VEC(struct history_page_run) runs; /* finished ones, newest first */
    struct usage usage;
    VEC(struct trend) trends;
    long trends_left_out;
    struct flaky_tests flaky_tests;
};

extern const struct shape history_page_shape;

/* Of the runs created in the last `seconds`. `repository` may be NULL. */
int history_page_collect(struct history_page *page, const struct store *store, long seconds,
                         const char *repository, struct error *err);
/* Writes the page. Returns -1 with errno set. */
int history_page_write(const struct history_page *page, int fd);
void history_page_clear(struct history_page *page);
