/* Names of jobs, variants, shards, steps, modes, targets and metrics. They become folders and
 * workflow outputs. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

int name_check(const char *name, struct error *err);
/* A step is no folder, so its name may also have spaces between words. */
int step_name_check(const char *name, struct error *err);
/* Fails where two differ in no more than case and punctuation. */
int names_distinct(const struct strv *names, struct error *err);
