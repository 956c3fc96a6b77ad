#include "base/alloc.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void *must(void *pointer)
{
    if (!pointer) {
        fputs("slurm-ci: out of memory\n", stderr);
        abort();
    }
    return pointer;
}

void *steal_indirect(void *pointer_address)
{
    void *pointer;
    void *none = NULL;

    memcpy(&pointer, pointer_address, sizeof(pointer));
    memcpy(pointer_address, &none, sizeof(none));
    return pointer;
}

void free_indirect(void *pointer_address)
{
    int saved = errno;

    free(steal_indirect(pointer_address));
    errno = saved;
}

void close_indirect(const int *fd)
{
    int saved = errno;

    if (*fd >= 0)
        close(*fd);
    errno = saved;
}

void *xcalloc(size_t count, size_t size)
{
    return must(calloc(count ? count : 1, size ? size : 1));
}

void *xrealloc(void *old, size_t size)
{
    return must(realloc(old, size ? size : 1));
}

char *xstrdup(const char *text)
{
    return text ? must(strdup(text)) : NULL;
}

char *xstrndup(const char *text, size_t length)
{
    return must(strndup(text, length));
}

char *xvasprintf(const char *format, va_list args)
{
    char *text;

    return must(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *text = xvasprintf(format, args);
    va_end(args);
    return text;
}

void replace(char **slot, char *owned)
{
    free(*slot);
    *slot = owned;
}

void *vec_grow(void *items_address, size_t *count, size_t size)
{
    char *items = steal_indirect(items_address);

    /* The capacity is the next power of two, so it needs no field of its own. */
    if ((*count & (*count - 1)) == 0)
        items = xrealloc(items, (*count ? *count * 2 : 1) * size);
    memcpy(items_address, &items, sizeof(items));
    return memset(items + (*count)++ * size, 0, size);
}
