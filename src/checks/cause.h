/* Finding the line of a log that best says why it failed, in one pass and in constant memory.
 * It explains a verdict, and is no part of one. */
#pragma once

#include "base/secrets.h"
#include "checks/cause_kinds.h"
#include "result/result.h"

struct cause_source {
    const char *log;
    const char *workspace;         /* paths in it become relative; may be NULL */
    const struct secrets *secrets; /* are masked; may be NULL */
};

/* Each sets the cause's line and text and returns their rank, or RANK_NONE and sets nothing. */
enum rank cause_in_log(struct cause *cause, const struct cause_source *source);
enum rank cause_in_text(struct cause *cause, const char *text, size_t length,
                        const char *workspace);
/* Only a sanitizer's error, also one in a test that passed. Quick for a log that has none. */
enum rank cause_of_sanitizer(struct cause *cause, const struct cause_source *source);
