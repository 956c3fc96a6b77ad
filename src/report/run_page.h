/* report.html, the page about one run that goes into its archive. */
#pragma once

#include "store/run.h"

/* Writes the page from the result, the jobs' evidence and the history; what of those is missing is
 * left out. Returns -1 with errno set if `fd` cannot be written. */
int run_page_write(const struct run *run, const struct result *result, int fd);
