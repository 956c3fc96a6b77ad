/* What the results of several jobs add up to: a run's state, verdict and reason. */
#pragma once

#include "result/result.h"

/* Sets the run's state and cost from its jobs, and once all are finished its verdict. In a
 * comparison the jobs of the side "before" do not count. */
void result_conclude(struct result *result);
/* FINISHED once all are, else that of the one that is furthest, up to RUNNING. */
enum state jobs_state(const struct job_result *jobs, size_t count);
/* The first of the finished jobs with the worst verdict; NULL for none. `first_red` ranks before
 * all others, and an allowed failure after them, unless it kept a required job of `run` from
 * running. `run` may be NULL. */
const struct job_result *jobs_worst(const struct job_result *jobs, size_t count,
                                    const struct result *run);
/* What follows "passed" where some are flaky, from its comma on; else "". */
char *jobs_flaky_words(const struct job_result *jobs, size_t count);
/* Whether it ended badly, but allow-failure or its side keeps that from the run's verdict. */
bool job_is_allowed(const struct job_result *job);
