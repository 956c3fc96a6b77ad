#include "github/stamp.h"

#include <stdio.h>
#include <string.h>

#include "base/digest.h"
#include "base/text.h"

#define STAMP_START "slurm-ci:"

enum {
    STAMP_PARTS = 6
};

struct stamp_id stamp_id_of(const char *text)
{
    AUTO_FREE char *digest = text ? digest_of(text) : NULL;
    struct stamp_id id = {0};

    if (digest)
        memcpy(id.text, digest, STAMP_ID_LENGTH);
    return id;
}

bool stamp_id_same(struct stamp_id a, struct stamp_id b)
{
    return *a.text && text_same(a.text, b.text);
}

char *stamp_format(const struct stamp *stamp)
{
    return xasprintf(STAMP_START "%s:%s:%s:%ld:%s:%s%s%s%s%s%s%s", stamp->run, stamp->site.text,
                     stamp->leg.text, stamp->attempt, stamp->overall.text, stamp->failed ? "f" : "",
                     stamp->passed ? "p" : "", stamp->echo ? "e" : "", stamp->complete ? "c" : "",
                     stamp->held ? "h" : "", stamp->before_pull ? "b" : "",
                     stamp->by_pull ? "r" : "");
}

static struct stamp_id read_id(const char *text)
{
    struct stamp_id id = {0};

    memcpy(id.text, text, strnlen(text, STAMP_ID_LENGTH));
    return id;
}

/* Further parts and letters are passed over, so that a later release may add some. */
struct stamp stamp_parse(const char *text)
{
    const char *start = text ? strstr(text, STAMP_START) : NULL;
    AUTO_FREE char *copy = start ? xstrndup(start, strcspn(start, " ")) : NULL;
    char *rest = copy ? copy + strlen(STAMP_START) : NULL;
    const char *parts[STAMP_PARTS];

    for (size_t i = 0; i < STAMP_PARTS; i++) {
        parts[i] = strsep(&rest, ":");
        if (!parts[i])
            return (struct stamp){0};
    }
    struct stamp stamp = {
        .site = read_id(parts[1]),
        .leg = read_id(parts[2]),
        .attempt = text_count(parts[3]),
        .overall = read_id(parts[4]),
        .failed = strchr(parts[5], 'f'),
        .passed = strchr(parts[5], 'p'),
        .echo = strchr(parts[5], 'e'),
        .complete = strchr(parts[5], 'c'),
        .held = strchr(parts[5], 'h'),
        .before_pull = strchr(parts[5], 'b'),
        .by_pull = strchr(parts[5], 'r'),
    };
    memcpy(stamp.run, parts[0], strnlen(parts[0], sizeof(stamp.run) - 1));
    return stamp;
}

bool stamp_is_rerun(const struct stamp *later, const struct stamp *earlier)
{
    return stamp_id_same(later->leg, earlier->leg) && later->attempt > earlier->attempt;
}

bool stamp_may_replace(const struct stamp *later, const struct stamp *earlier)
{
    return stamp_id_same(later->site, earlier->site) || stamp_is_rerun(later, earlier);
}
