/* Reading what templates/gpu*.sh recorded: each node's GPUs, and their use during a step. */
#pragma once

#include "result/result.h"

/* Fills the model, driver and count of job->gpu from the folder that gpu_inventory wrote, and adds
 * to the job's notes. A missing folder changes nothing. */
void gpu_inventory_read(const char *dir, struct job_result *job);

/* The highest values among the job's GPUs since the point before; NAN where the GPU cannot say. */
struct gpu_point {
    double seconds;     /* since the step's start */
    double utilization; /* percent */
    double memory_mib;
};

struct gpu_series {
    struct gpu_point *items;
    size_t count;
};

/* Appends a step's samples in the order of time, merged into at most `max_points`. Adds nothing
 * where there are none. */
void gpu_series_read(const char *samples, size_t max_points, struct gpu_series *series);
void gpu_series_clear(struct gpu_series *series);

/* The GPUs' part of step_check(): raises the job's peaks, and judges `gpu-used`. `samples` may be
 * NULL. */
void gpu_check(const struct step *step, const char *samples, struct job_result *job,
               struct strv *problems);
