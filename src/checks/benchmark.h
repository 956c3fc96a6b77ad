/* The JSON files that Google Benchmark writes with --benchmark_out. */
#pragma once

#include "plan/plan.h"

enum {
    BENCHMARK_FILE_MAX = 16 * 1024 * 1024
};

struct samples {
    double *items;
    size_t count;
};

/* Appends the metric's field from each repetition of its benchmark, with NAN for what is no
 * number. `files` may be NULL. It is an error to find none, or one that did not run. */
int benchmark_read(const struct metric *metric, const struct strv *files, struct samples *samples,
                   struct error *err);
