/* Results and runs for the tests of reports. */
#pragma once

#include "store/run.h"

/* Reads JSON in which ' stands for ", finishes each job that has a verdict, and concludes the run
 * unless it has a verdict of its own. */
void sample_result(struct result *result, const char *json);
/* One job in that many shards, with 100 tests each; in every `period`th, all of them fail. */
void sample_shards(struct result *result, size_t shards, size_t period);
/* A run with a folder of its own in the store `home`, and 500 blank jobs in its plan. */
void sample_run(struct run *run, const char *home);
/* Writes the file, and frees its path. */
void sample_evidence(char *path, const char *text);
size_t sample_count(const char *text, const char *part);
