/* Making room after a run, where no cron may ever do it. Nobody waits for that. */
#pragma once

#include "plan/site.h"
#include "store/run.h"

/* The hidden command: slurm-ci tidy STATE-FOLDER [SITE-FILE] */
#define TIDY_COMMAND "tidy"

/* Starts it, if the finished run has used a lasting workspace or the site limits such files. */
void tidy_start(const struct run *run, const struct site *site);
