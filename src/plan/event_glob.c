/* Neither fnmatch nor glob knows GitHub's '**', '?' and '+', and regcomp takes far more than linear
 * time for many stars. So each item of a pattern moves a set of places in the name forward. */
#include "plan/event_glob.h"

#include <ctype.h>
#include <string.h>
#include <sys/param.h>

#include "base/text.h"

enum {
    PATTERN_BYTES_MAX = 256
};

enum item_kind {
    ITEM_CHARACTER,
    ITEM_SET,
    ITEM_STAR,
    ITEM_STARS,
    ITEM_FOLDERS, /* two stars and a slash, at the start of a name */
};

struct item {
    enum item_kind kind;
    const char *text; /* the character, or what is between the brackets */
    size_t length;
    bool optional;
    bool repeats;
};

static bool is_range(const struct item *set, size_t at)
{
    return at + 2 < set->length && set->text[at + 1] == '-';
}

static int read_set(const char *at, struct item *set, struct error *err)
{
    *set = (struct item){.kind = ITEM_SET, .text = ++at};
    while (isalnum((unsigned char)at[set->length]) || at[set->length] == '-' ||
           at[set->length] == '_')
        set->length++;
    if (!set->length || at[set->length] != ']')
        return fail(err, "[...] takes letters, digits and ranges; write '\\[' for the bracket");
    for (size_t i = 0; i < set->length; i += is_range(set, i) ? 3 : 1)
        if (is_range(set, i) && at[i] > at[i + 2])
            return fail(err, "a range in [...] is not in order");
    return 0;
}

/* Returns what follows the item, or NULL. */
static const char *read_item(const char *pattern, const char *at, struct item *item,
                             struct error *err)
{
    size_t stars = strspn(at, "*");

    if (stars) {
        bool folders = stars > 1 && at[stars] == '/' && (at == pattern || at[-1] == '/');

        *item = (struct item){.kind = folders ? ITEM_FOLDERS : stars > 1 ? ITEM_STARS : ITEM_STAR};
        return at + stars + folders;
    }
    if (*at == '?' || *at == '+') {
        fail(err, "'%c' repeats the character before it; write '\\%c' for itself", *at, *at);
        return NULL;
    }
    if (*at == '[') {
        if (read_set(at, item, err) < 0)
            return NULL;
        at += item->length + 2;
    } else {
        at += *at == '\\' && at[1];
        *item = (struct item){.text = at, .length = MAX(utf8_length(at, strnlen(at, 4)), 1)};
        at += item->length;
    }
    item->optional = *at == '?';
    item->repeats = *at == '+';
    return at + (item->optional || item->repeats);
}

int event_glob_check(const char *pattern, struct error *err)
{
    const char *start = pattern + (*pattern == '!');
    struct item item;

    if (strlen(pattern) > PATTERN_BYTES_MAX)
        return fail(err, "a pattern has at most %d bytes", PATTERN_BYTES_MAX);
    if (text_starts(start, "./") || *start == '/' || text_ends(start, "/"))
        return fail(err, "'%s' can never match: write a folder as in 'src/**'", pattern);
    for (const char *at = start; *at;)
        if (!(at = read_item(start, at, &item, err)))
            return fail_context(err, "in '%s'", pattern);
    return 0;
}

static bool set_has(const struct item *set, char c)
{
    for (size_t i = 0; i < set->length; i += is_range(set, i) ? 3 : 1)
        if (c >= set->text[i] && c <= set->text[is_range(set, i) ? i + 2 : i])
            return true;
    return false;
}

/* Whether the item can end at `end`. `from` marks where it can start, and `to` where it can end
 * before `end`; `started` says whether it can start before `end`. */
static bool can_end(const struct item *item, const char *name, size_t end, const bool *from,
                    const bool *to, bool started)
{
    size_t width = item->kind == ITEM_SET ? 1 : item->length;

    if (item->kind == ITEM_STARS)
        return from[end] || started;
    if (item->kind == ITEM_FOLDERS)
        return from[end] || (started && name[end - 1] == '/');
    if (item->kind == ITEM_STAR)
        return from[end] || (started && to[end - 1] && name[end - 1] != '/');
    if (item->optional && from[end])
        return true;
    if (end < width || !(from[end - width] || (item->repeats && to[end - width])))
        return false;
    return item->kind == ITEM_SET ? set_has(item, name[end - 1])
                                  : memcmp(name + end - width, item->text, width) == 0;
}

bool event_glob_matches(const char *pattern, const char *name)
{
    const char *start = pattern + (*pattern == '!');
    size_t places = strlen(name) + 1;
    AUTO_FREE bool *from = xcalloc(places, sizeof(*from));
    AUTO_FREE bool *to = xcalloc(places, sizeof(*to));
    struct item item;
    bool started = true;

    from[0] = true;
    for (const char *at = start; started && *at && (at = read_item(start, at, &item, NULL));) {
        started = false;
        for (size_t end = 0; end < places; end++) {
            to[end] = can_end(&item, name, end, from, to, started);
            started |= from[end];
        }
        memcpy(from, to, places * sizeof(*to));
    }
    return from[places - 1];
}
