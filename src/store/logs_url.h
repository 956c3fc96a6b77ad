/* Where the site's `publish` has put a run's files. It is known only after result.json is written,
 * so it has a file of its own; run_result() and the history give it as `logs_url`. */
#pragma once

#include "store/run.h"

/* NULL until the files are there. */
char *logs_url_get(const struct run *run);
int logs_url_set(const struct run *run, const char *url, struct error *err);
