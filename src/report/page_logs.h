/* The logs in a run's page: those of every step and attempt, within a size for them all. */
#pragma once

#include "report/html.h"
#include "store/run.h"

/* Each is shared evenly, and what a short log does not need goes to the longer ones. */
enum {
    PAGE_RED_LOG_BYTES = 8 << 20, /* for the logs that tell why a job or an attempt went wrong */
    PAGE_OTHER_LOG_BYTES = 4 << 20
};

/* Writes for each log a "piece" record for each of its pieces, and then a "log" record. */
void page_logs_write(struct html *html, const struct run *run, const struct result *result);
