/* Errors. A function that can fail returns -1 or NULL and fills the caller's struct error with
 * what failed, on what, and why. The error may be NULL where the caller does not care. */
#pragma once

#include "base/alloc.h"

struct error {
    char text[2048];
};

/* All three return -1 and keep errno. */
int fail(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Appends ": " and errno's text. */
int fail_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Puts the context and ": " before the text that is there. */
int fail_context(struct error *err, const char *format, ...) PRINTF_LIKE(2);

/* Where a module sends what the user should hear although nothing failed. May be all zeros. */
struct notifier {
    void (*call)(void *context, const char *text);
    void *context;
};

void notify(const struct notifier *to, const char *format, ...) PRINTF_LIKE(2);
