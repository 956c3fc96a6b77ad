/* The last nights, and who spent the GPU-hours: what `status` shows below the runs. */
#pragma once

#include "base/buf.h"
#include "result/result.h"
#include "store/store.h"

enum {
    USAGE_DAYS = 30
};

struct night {
    char *run;
    char *repository;
    char *branch;
    char *commit;
    enum verdict verdict;
    char *reason;
};

struct spending {
    char *repository;  /* NULL for runs that have none */
    long pull_request; /* UNKNOWN for all runs outside pull requests */
    long runs;
    double gpu_seconds;
};

/* Of the finished runs that were created in the last `days`. */
struct usage {
    long days;
    long runs;
    double gpu_seconds;
    VEC(struct night) nights;      /* by repository and branch, and then newest first */
    VEC(struct spending) spending; /* by repository, and then dearest first */
};

extern const struct shape usage_shape;

int usage_collect(struct usage *usage, const struct store *store, struct error *err);
/* Appends its tables, each after an empty line; nothing where there is nothing to tell. */
void usage_text(struct buf *out, const struct usage *usage, bool colour);
void usage_clear(struct usage *usage);

/* For a caller that walks the history itself: add each result to all zeros, then finish. */
void usage_add(struct usage *usage, const struct result *result);
void usage_finish(struct usage *usage);
