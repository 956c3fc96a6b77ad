/* How the variants of a job compare with its first one. */
#pragma once

#include "report/table.h"
#include "report/view.h"

/* What cannot be told is NAN. A variant with shards counts as their mean. */
struct scaling_point {
    char *variant;
    long gpus;
    double value;
    double ratio;
    double speed_up;   /* only where the GPU counts differ, and it is known which way is better */
    double efficiency; /* speed-up for each added GPU; 1 is ideal */
};

/* One metric of one job, or its run time if it has none. */
struct scaling_study {
    char *job;
    char *metric; /* NULL for the run time */
    VEC(struct scaling_point) points;
};

struct scaling {
    VEC(struct scaling_study) studies;
};

extern const struct shape scaling_shape;

void scaling_collect(struct scaling *scaling, const struct view *view);
/* Adds a table for each study, until `rows` are spent. */
void scaling_tables(struct tables *tables, const struct scaling *scaling, size_t rows);
void scaling_clear(struct scaling *scaling);
