/* Numbers as programs print them, and bounds as a job file gives them. */
#pragma once

#include "base/error.h"
#include "base/strmap.h"
#include "base/strv.h"

/* Reads a finite decimal number in C's or Fortran's spelling, with any blanks around it. NAN for
 * everything else. */
double number_parse(const char *text);

/* Both expand $NAME and ${NAME}. A NULL bound gives NAN or UNKNOWN. `key` is for the error. */
int bound_number(const char *key, const char *bound, const struct strmap *variables, double *value,
                 struct error *err);
int bound_count(const char *key, const char *bound, const struct strmap *variables, long *value,
                struct error *err);
