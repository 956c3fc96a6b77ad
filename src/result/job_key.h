/* When a job of one run is "the same job" as one of another. That depends on the purpose:
 *
 *   purpose             repository  mode  name  target  GPU model  sandbox  commit  --name
 *   baselines, trends       x        x     x      x         x         x
 *   flaky tests             x        x     x                                  x
 *   checks on GitHub       (x)       x     x      x                          (x)      x
 *
 * A check belongs to a commit of a repository, so its label leaves those two out. */
#pragma once

#include "result/result.h"

enum job_key_purpose {
    JOB_KEY_METRICS, /* their metrics can be compared */
    JOB_KEY_TESTS,   /* their tests should end alike */
};

/* Equal for two jobs exactly when they are the same for that purpose. Not for people to read.
 * With a NULL `job` it is equal for two runs that can have such jobs in common. */
char *job_key(enum job_key_purpose purpose, const struct origin *origin, const char *mode,
              const struct job_result *job);
/* The key of a check, as in "test (nightly, v100, full)". `target` and `shards` may be NULL. */
char *job_key_label(const struct result *result, const char *name, const char *target,
                    const char *shards);
