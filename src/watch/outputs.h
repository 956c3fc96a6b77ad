/* --result and --archive: the copies of a run's files that the user asks for. */
#pragma once

#include "result/result.h"

/* Paths, each of which may be NULL. */
struct outputs {
    const char *result;
    const char *archive;
};

/* Fails now if they could not be written later. */
int outputs_check(const struct outputs *outputs, struct error *err);
/* Only warns of a failure, which must not hide the verdict. */
void outputs_copy(const struct outputs *outputs, const struct result *result);
