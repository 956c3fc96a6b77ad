#include "plan/expression.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>
#include <sys/param.h>

enum {
    SIZE_MAX_ITEMS = 1000, /* with repetitions written out, as regcomp does */
    GROUP_DEPTH_MAX = 16,
};

/* The ']' that ends the set at `at`, or the last character. */
static const char *set_end(const char *at)
{
    at += at[1] == '^';
    at += at[1] == ']';
    while (at[1] && *++at != ']') {
        const char *class_end = *at == '[' && at[1] == ':' ? strstr(at, ":]") : NULL;

        if (class_end)
            at = class_end + 1;
    }
    return at;
}

/* How many copies the {M,N} at *at makes; moves to its end. */
static long repeat_count(const char **at)
{
    char *end;
    long low = strtol(*at + 1, &end, 10);
    long high = *end == ',' ? strtol(end + 1, &end, 10) : 0;

    *at = *end == '}' ? end : end - 1;
    return MIN(MAX(MAX(low, high), 0), SIZE_MAX_ITEMS) + 1;
}

/* Perl's \d is a plain 'd' here, which would let `count: 0` pass for ever. */
static int check_escape(char c, struct error *err)
{
    if (c == 'd')
        return fail(err, "POSIX expressions have no '\\d': write [0-9]");
    if (isalnum((unsigned char)c) && !strchr("sSwWbB", c))
        return fail(err, "POSIX extended expressions have no '\\%c'", c);
    return 0;
}

static int check_items(const char *text, struct error *err)
{
    long opened_at[GROUP_DEPTH_MAX];
    size_t depth = 0;
    long size = 0;
    long last = 0; /* the size of what a repetition would apply to */
    bool repeated = false;

    for (const char *at = text; *at; at++) {
        bool repeats = strchr("*+?{", *at) != NULL;

        if (repeats && repeated)
            return fail(err, "'%c' follows another repetition; POSIX has no lazy ones", *at);
        repeated = repeats;
        size++;
        if (repeats) {
            size += last * (*at == '{' ? repeat_count(&at) - 1 : *at == '+');
        } else if (*at == '(') {
            if (depth == GROUP_DEPTH_MAX)
                return fail(err, "groups are nested more than %d deep", GROUP_DEPTH_MAX);
            opened_at[depth++] = size;
        } else {
            last = *at == ')' && depth ? size - opened_at[--depth] + 1 : 1;
            if (*at == '[')
                at = set_end(at);
            else if (*at == '\\' && at[1] && check_escape(*++at, err) < 0)
                return -1;
        }
        if (size > SIZE_MAX_ITEMS)
            return fail(err, "the expression has more than %d items, repetitions counted",
                        SIZE_MAX_ITEMS);
    }
    return 0;
}

int expression_check(const char *text, bool needs_group, struct error *err)
{
    regex_t regex;
    char problem[128];

    if (strchr(text, '\n'))
        return fail(err, "the expression holds a line break, but is tried on one line at a time");
    if (check_items(text, err) < 0)
        return -1;
    int status = regcomp(&regex, text, REG_EXTENDED);
    if (status != 0) {
        regerror(status, &regex, problem, sizeof(problem));
        return fail(err, "'%s' is no POSIX extended regular expression: %s", text, problem);
    }
    size_t groups = regex.re_nsub;
    regfree(&regex);
    if (needs_group && !groups)
        return fail(err, "'%s' needs a group in parentheses around the value", text);
    return 0;
}
