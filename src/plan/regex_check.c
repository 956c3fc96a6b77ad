#include "plan/regex_check.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>
#include <sys/param.h>

/* regcomp writes repetitions out, and copies for each anchor all that it can reach without reading
 * a character. Either can take minutes and gigabytes, so an expression is weighed first. */
enum {
    ITEMS_MAX = 1000,
    ANCHORS_MAX = 8,
    ANCHORS_TIMES_CHOICES_MAX = 256,
    GROUP_DEPTH_MAX = 16,
};

struct cost {
    long items;
    long anchors;
    long choices;
    bool never_empty; /* it cannot match nothing */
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

/* Perl's \d is a plain 'd' here, which would let `count: 0` pass for ever. */
static int check_escape(char c, struct error *err)
{
    if (c == 'd')
        return fail(err, "POSIX expressions have no '\\d': write [0-9]");
    if (isalnum((unsigned char)c) && !strchr("sSwWbB", c))
        return fail(err, "POSIX extended expressions have no '\\%c'", c);
    return 0;
}

static void add(struct cost *sum, struct cost part, long copies)
{
    sum->items += part.items * copies;
    sum->anchors += part.anchors * copies;
    sum->choices += part.choices * copies;
}

static long read_count(const char **at, long fallback)
{
    char *end;

    if (!isdigit((unsigned char)**at))
        return fallback;
    long count = strtol(*at, &end, 10);
    *at = end;
    return MIN(count, ITEMS_MAX + 1);
}

/* These three move *at past what they weigh, and leave errors of syntax to regcomp. */

static int repetition_cost(const char **at, struct cost *part, struct error *err)
{
    char sign = *(*at)++;
    long least = sign == '+';
    long most = sign == '?' ? 1 : UNKNOWN;

    if (sign == '{') {
        most = least = read_count(at, 0);
        if (**at == ',') {
            ++*at;
            most = read_count(at, UNKNOWN);
        }
        *at += **at == '}';
    }
    if (**at && strchr("*+?{", **at))
        return fail(err, "'%c' follows another repetition; POSIX has no lazy ones", **at);
    if (most == UNKNOWN && !part->never_empty)
        return fail(err, "'%c' repeats something that can match nothing", sign);
    long copies = most == UNKNOWN ? least + 1 : MAX(MAX(least, most), 1);
    add(part, *part, copies - 1);
    part->choices += copies - least;
    part->never_empty &= least > 0;
    return 0;
}

static int branches_cost(const char **at, int depth, struct cost *sum, struct error *err);

static int atom_cost(const char **at, int depth, struct cost *atom, struct error *err)
{
    const char *start = (*at)++;
    bool escaped = *start == '\\' && start[1];
    bool anchor = escaped ? strchr("bB<>`'", start[1]) != NULL : *start == '^' || *start == '$';

    *atom = (struct cost){.items = 1, .anchors = anchor, .never_empty = !anchor};
    if (escaped)
        return check_escape(*(*at)++, err);
    if (*start == '[')
        *at = set_end(start) + 1;
    if (*start != '(')
        return 0;
    if (depth == GROUP_DEPTH_MAX)
        return fail(err, "groups are nested more than %d deep", GROUP_DEPTH_MAX);
    if (branches_cost(at, depth + 1, atom, err) < 0)
        return -1;
    *at += **at == ')';
    return 0;
}

static int branches_cost(const char **at, int depth, struct cost *sum, struct error *err)
{
    bool never_empty = false; /* the current branch */

    while (**at && (**at != ')' || !depth)) {
        struct cost part = {.items = 1, .choices = 1};

        if (**at == '|') {
            ++*at;
            sum->never_empty &= never_empty;
            never_empty = false;
        } else if (atom_cost(at, depth, &part, err) < 0 ||
                   (**at && strchr("*+?{", **at) && repetition_cost(at, &part, err) < 0)) {
            return -1;
        }
        never_empty |= part.never_empty;
        add(sum, part, 1);
        if (sum->items > ITEMS_MAX)
            return fail(err, "the expression has more than %d items, repetitions counted",
                        ITEMS_MAX);
        if (sum->anchors > ANCHORS_MAX || sum->anchors * sum->choices > ANCHORS_TIMES_CHOICES_MAX)
            return fail(
                err,
                "the expression has more than %d anchors, or too many optional parts beside them",
                ANCHORS_MAX);
    }
    sum->never_empty &= never_empty;
    return 0;
}

int regex_check(const char *text, bool needs_group, struct error *err)
{
    const char *at = text;
    regex_t regex;
    char problem[128];

    if (strchr(text, '\n'))
        return fail(err, "the expression holds a line break, but is tried on one line at a time");
    if (branches_cost(&at, 0, &(struct cost){0}, err) < 0)
        return -1;
    int status = regcomp(&regex, text, REG_EXTENDED);
    if (status != 0) {
        regerror(status, &regex, problem, sizeof(problem));
        return fail(err, "'%s' is not a POSIX extended regular expression: %s", text, problem);
    }
    size_t groups = regex.re_nsub;
    regfree(&regex);
    if (needs_group && !groups)
        return fail(err, "'%s' needs a group in parentheses around the value", text);
    return 0;
}
