#include "base/strv.h"

#include <stdarg.h>
#include <string.h>

#include "base/buf.h"

void strv_push_owned(struct strv *list, char *text)
{
    size_t slots = list->count + 1;

    if (!list->items)
        list->items = xcalloc(1, sizeof(char *));
    vec_grow(&list->items, &slots, sizeof(char *));
    list->items[list->count++] = text;
}

void strv_push(struct strv *list, const char *text)
{
    strv_push_owned(list, xstrdup(text));
}

void strv_push_all(struct strv *list, ...)
{
    va_list args;
    const char *text;

    va_start(args, list);
    while ((text = va_arg(args, const char *)))
        strv_push(list, text);
    va_end(args);
}

void strv_extend(struct strv *list, const struct strv *more)
{
    VEC_EACH (text, more)
        strv_push(list, *text);
}

void strv_split(struct strv *list, const char *text, const char *separators)
{
    while (*(text += strspn(text, separators))) {
        size_t length = strcspn(text, separators);

        strv_push_owned(list, xstrndup(text, length));
        text += length;
    }
}

bool strv_has(const struct strv *list, const char *text)
{
    VEC_EACH (item, list)
        if (strcmp(*item, text) == 0)
            return true;
    return false;
}

static int compare(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

void strv_sort(struct strv *list)
{
    if (list->count)
        qsort(list->items, list->count, sizeof(char *), compare);
}

char *strv_join(const struct strv *list, const char *separator)
{
    struct buf text = {0};

    for (size_t i = 0; i < list->count; i++)
        buf_printf(&text, "%s%s", i ? separator : "", list->items[i]);
    return buf_take(&text);
}

void strv_clear(struct strv *list)
{
    VEC_EACH (text, list)
        free(*text);
    free(list->items);
    *list = (struct strv){0};
}
