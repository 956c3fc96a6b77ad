#include "base/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static void compose(struct error *err, enum error_kind kind, const char *cause, const char *format,
                    va_list args)
{
    int saved = errno;
    struct error next = {.kind = kind};

    if (!err)
        return;
    vsnprintf(next.text, sizeof(next.text), format, args);
    size_t used = strlen(next.text);
    if (cause && snprintf(next.text + used, sizeof(next.text) - used, ": %s", cause) < 0)
        next.text[used] = '\0';
    *err = next;
    errno = saved;
}

int fail(struct error *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    compose(err, ERROR_OTHER, NULL, format, args);
    va_end(args);
    return -1;
}

int fail_as(struct error *err, enum error_kind kind, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    compose(err, kind, NULL, format, args);
    va_end(args);
    return -1;
}

int fail_errno(struct error *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    compose(err, ERROR_OTHER, strerror(errno), format, args);
    va_end(args);
    return -1;
}

int fail_context(struct error *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    compose(err, err ? err->kind : ERROR_OTHER, err ? err->text : NULL, format, args);
    va_end(args);
    return -1;
}

int fail_kind(struct error *err, enum error_kind kind)
{
    if (err)
        err->kind = kind;
    return -1;
}

int fail_from(struct error *err, const struct error *cause)
{
    if (err)
        *err = *cause;
    return -1;
}

bool error_is_temporary(const struct error *err)
{
    return err->kind == ERROR_LATER || err->kind == ERROR_STOPPED;
}

void notify(const struct notifier *to, const char *format, ...)
{
    struct error message;
    va_list args;

    if (!to || !to->call)
        return;
    va_start(args, format);
    compose(&message, ERROR_OTHER, NULL, format, args);
    va_end(args);
    to->call(to->context, message.text);
}
