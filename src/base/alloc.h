/* Memory and clean-up. Allocation never fails: without memory the program aborts, and the run's
 * folder lets another process carry on. Locals are released by scope, with the AUTO macros. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, format_at + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* The value of a `long` that is not known. A `double` uses NAN and a string NULL. */
#define UNKNOWN (-1L)

/* `AUTO(buf) struct buf text = {0};` calls buf_clear(&text) when the scope ends. */
#define AUTO(thing) __attribute__((cleanup(thing##_clear)))
#define AUTO_FREE __attribute__((cleanup(free_indirect)))
#define AUTO_CLOSE __attribute__((cleanup(close_indirect)))

void free_indirect(void *pointer_address);
void close_indirect(const int *fd);

/* Returns the pointer and sets the variable to NULL, to hand ownership out of a scope. */
#define STEAL(variable) ((__typeof__(variable))steal_indirect(&(variable)))
void *steal_indirect(void *pointer_address);

/* Returns `pointer`, and aborts if it is NULL: for what a library has allocated. */
void *must(void *pointer) __attribute__((returns_nonnull));

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xrealloc(void *old, size_t size) __attribute__((returns_nonnull));
/* NULL gives NULL. */
char *xstrdup(const char *text);
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) __attribute__((returns_nonnull));
char *xvasprintf(const char *format, va_list args)
    __attribute__((format(printf, 1, 0), returns_nonnull));

/* Frees *slot and stores `owned` there. */
void replace(char **slot, char *owned);

/* A growing array; all zeros is an empty one. VEC_PUSH gives a pointer to a new zeroed item, good
 * until the next push. */
#define VEC(type)                                                                                  \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }
#define VEC_PUSH(vec)                                                                              \
    ((__typeof__((vec)->items))vec_grow(&(vec)->items, &(vec)->count, sizeof(*(vec)->items)))
#define VEC_EACH(item, vec)                                                                        \
    for (__typeof__(*(vec)->items) *item = (vec)->items;                                           \
         item && item < (vec)->items + (vec)->count; item++)

void *vec_grow(void *items_address, size_t *count, size_t size) __attribute__((returns_nonnull));
