/* What doctor has found, and how it is printed. */
#pragma once

#include "base/error.h"

enum health {
    HEALTH_OK,
    HEALTH_SKIPPED, /* there was nothing to check, or no way to */
    HEALTH_WARNING,
    HEALTH_FAILED
};

struct finding {
    char *name;
    char *subject; /* the target or repository, or NULL */
    enum health status;
    char *detail;
    char *cure; /* or NULL */
};

/* All zeros is an empty one, which prints each finding as it comes. */
struct findings {
    long format;
    bool ok;
    VEC(struct finding) checks;
    bool json;           /* print nothing until findings_finish() */
    const char *subject; /* of those that are added now; borrowed */
};

void findings_add(struct findings *findings, const char *name, enum health status, const char *cure,
                  const char *format, ...) PRINTF_LIKE(5);
/* Prints the closing line or the JSON, and returns whether nothing failed. */
bool findings_finish(struct findings *findings);
/* Reads what findings_finish() prints as JSON. */
int findings_parse(struct findings *findings, const char *json, struct error *err);
void findings_clear(struct findings *findings);
