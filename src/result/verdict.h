/* The verdicts and their exit statuses. */
#pragma once

#include <stdbool.h>

/* From REFUSED to INFRASTRUCTURE, an earlier one outranks a later one in a run. */
enum verdict {
    VERDICT_NONE,    /* unfinished */
    VERDICT_REFUSED, /* Slurm would not take the request; written as null */
    VERDICT_FAILED,
    VERDICT_OUT_OF_MEMORY,
    VERDICT_TIMEOUT,
    VERDICT_CANCELLED,
    VERDICT_INFRASTRUCTURE,
    VERDICT_PASSED,
    VERDICT_SKIPPED,
    VERDICT_COUNT,
};

enum {
    EXIT_EXPECTATION = 1,
    EXIT_USAGE = 64,
    EXIT_TIMEOUT = 124,
    EXIT_INFRASTRUCTURE = 125,
    EXIT_CANCELLED = 130,
    EXIT_OUT_OF_MEMORY = 137,
};

/* As in result.json. */
extern const char *const verdict_names[VERDICT_COUNT];

/* For people; never NULL. */
const char *verdict_word(enum verdict verdict);
/* Whether it is finished, and neither passed nor skipped. */
bool verdict_is_bad(enum verdict verdict);
/* Failed, out of memory or timed out. */
bool verdict_blames_code(enum verdict verdict);
/* Its exit status; for FAILED, that of a failed expectation. */
int verdict_exit_code(enum verdict verdict);
