/* A list of owned strings, also fit to be an argument vector. All zeros is an empty one. */
#pragma once

#include "base/alloc.h"

struct strv {
    char **items; /* ends with NULL, unless empty */
    size_t count;
};

void strv_push(struct strv *list, const char *text);
void strv_push_owned(struct strv *list, char *text);
#define strv_pushf(list, ...) strv_push_owned(list, xasprintf(__VA_ARGS__))
/* Pushes each argument up to a NULL. */
void strv_push_all(struct strv *list, ...) __attribute__((sentinel));
void strv_extend(struct strv *list, const struct strv *more);
/* Pushes the pieces of `text` between any of the `separators`, leaving out empty ones. */
void strv_split(struct strv *list, const char *text, const char *separators);
bool strv_has(const struct strv *list, const char *text);
void strv_sort(struct strv *list);
char *strv_join(const struct strv *list, const char *separator);
void strv_clear(struct strv *list);
