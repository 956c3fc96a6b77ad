/* Errors. A function that can fail returns -1 or NULL and fills the caller's struct error with
 * what failed, on what, and why. The error may be NULL where the caller does not care. */
#pragma once

#include "base/alloc.h"

/* What a caller acts on. The text is for people alone, and errno means only what the system said.
 */
enum error_kind {
    ERROR_OTHER,
    ERROR_INPUT, /* a file, option or event is wrong, and will be as wrong the next time */
    ERROR_SETUP, /* the same, but it is an option or the site file, whatever the job file says */
    ERROR_NO_SUCH_NAME, /* the job file lacks a mode or job that was asked for */
    ERROR_LATER,        /* an outage or a rate limit: the same call may work later */
    ERROR_STOPPED,      /* we gave up on a request to stop (see signals.h) */
    ERROR_TIMEOUT,      /* we gave up on a program that took too long */
    ERROR_TOO_LARGE,    /* past a stated limit */
    ERROR_NO_BUDGET,    /* the day's GPU-hours have no room for the run yet */
    ERROR_MISSING,      /* there is no such program or job, or no such thing on the server */
    ERROR_DENIED,       /* the server does not let us */
};

struct error {
    enum error_kind kind;
    char text[2048];
};

/* All of these return -1 and keep errno. The kind is ERROR_OTHER unless it is named. */
int fail(struct error *err, const char *format, ...) PRINTF_LIKE(2);
int fail_as(struct error *err, enum error_kind kind, const char *format, ...) PRINTF_LIKE(3);
/* Appends ": " and errno's text. */
int fail_errno(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Puts the context and ": " before the text that is there, and keeps the kind. */
int fail_context(struct error *err, const char *format, ...) PRINTF_LIKE(2);
/* Changes the kind, and keeps the text. */
int fail_kind(struct error *err, enum error_kind kind);
/* Passes `cause` on as it is. Since `err` may be NULL, a function that acts on a failure's kind
 * takes it in an error of its own first. */
int fail_from(struct error *err, const struct error *cause);

/* Whether the same call is worth making again later: ERROR_LATER or ERROR_STOPPED. */
bool error_is_temporary(const struct error *err);

/* Where a module sends what the user should hear although nothing failed. May be all zeros. */
struct notifier {
    void (*call)(void *context, const char *text);
    void *context;
};

void notify(const struct notifier *to, const char *format, ...) PRINTF_LIKE(2);
