#include "base/clock.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

double clock_seconds(struct timespec time)
{
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static double read_clock(clockid_t which)
{
    struct timespec now;

    clock_gettime(which, &now);
    return clock_seconds(now);
}

double clock_now(void)
{
    return read_clock(CLOCK_MONOTONIC);
}

double clock_wall(void)
{
    return read_clock(CLOCK_REALTIME);
}

void clock_sleep(double seconds)
{
    if (seconds > 0)
        nanosleep(&(struct timespec){(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)}, NULL);
}

char *clock_format(double epoch)
{
    time_t whole = (time_t)epoch;
    struct tm parts;
    char text[64] = "";

    if (gmtime_r(&whole, &parts))
        strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", &parts);
    return xstrdup(text);
}

double clock_parse(const char *text)
{
    struct tm parts = {0};
    const char *rest = text ? strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) : NULL;

    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (rest)
        rest = strptime(rest, "%z", &parts);
    if (!rest || *rest)
        return NAN;
    long offset = parts.tm_gmtoff;
    return (double)(timegm(&parts) - offset);
}

int duration_parse(const char *text, long *seconds, struct error *err)
{
    static const char units[] = "dhms";
    static const long lengths[] = {86400, 3600, 60, 1};
    const long longest = 100L * 365 * 86400;
    const char *allowed = units;
    const char *at = text;
    long total = 0;

    do {
        char *end = NULL;
        long count = isdigit((unsigned char)*at) ? strtol(at, &end, 10) : 0;
        const char *unit = end && *end ? strchr(allowed, *end) : NULL;

        if (!unit)
            return fail(err, "'%s' is not a duration: give a unit, as in 90s, 20m, 4h or 7d", text);
        if (count > (longest - total) / lengths[unit - units])
            return fail(err, "the duration '%s' is longer than 100 years", text);
        total += count * lengths[unit - units];
        allowed = unit + 1;
        at = end + 1;
    } while (*at);
    *seconds = total;
    return 0;
}

struct duration_text duration_text(double seconds)
{
    struct duration_text out = {"-"};

    if (!(fabs(seconds) < 1e12))
        return out;
    long whole = lround(fmax(seconds, 0));
    if (seconds < 9.95 && seconds != (double)whole)
        snprintf(out.text, sizeof(out.text), "%.1fs", fmax(seconds, 0));
    else if (whole < 60)
        snprintf(out.text, sizeof(out.text), "%lds", whole);
    else if (whole < 3600)
        snprintf(out.text, sizeof(out.text), "%ldm%02lds", whole / 60, whole % 60);
    else if (whole < 86400)
        snprintf(out.text, sizeof(out.text), "%ldh%02ldm", whole / 3600, whole / 60 % 60);
    else
        snprintf(out.text, sizeof(out.text), "%ldd%02ldh", whole / 86400, whole / 3600 % 24);
    return out;
}
