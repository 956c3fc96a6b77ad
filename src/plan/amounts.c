#include "plan/amounts.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/text.h"

long amount_parse(const char *text)
{
    long amount = text_count(text);

    return amount > AMOUNT_MAX ? UNKNOWN : amount;
}

/* MINUTES[:SECONDS], HOURS:MINUTES:SECONDS or DAYS-HOURS[:MINUTES[:SECONDS]]; else UNKNOWN. */
static long slurm_seconds(const char *text)
{
    static const long units[] = {86400, 3600, 60, 1};
    AUTO_FREE char *copy = xstrdup(text);
    size_t days_end = strcspn(text, "-:");
    bool has_days = text[days_end] == '-';
    bool has_hours = strchr(text, ':') != strrchr(text, ':');
    long seconds = 0;

    if (has_days)
        copy[days_end] = ':';
    char *rest = copy;
    for (size_t unit = has_days ? 0 : has_hours ? 1 : 2; rest; unit++) {
        long amount = amount_parse(strsep(&rest, ":"));

        if (amount == UNKNOWN || unit == COUNT_OF(units))
            return UNKNOWN;
        seconds += amount * units[unit];
    }
    return seconds;
}

int time_limit_parse(const char *text, long *seconds, struct error *err)
{
    bool unlimited = strcasecmp(text, "unlimited") == 0 || strcasecmp(text, "infinite") == 0 ||
                     strcmp(text, "-1") == 0;
    long given = unlimited ? 0 : slurm_seconds(text);

    if (given == UNKNOWN && (duration_parse(text, &given, NULL) < 0 || !given))
        return fail(err, "'%s' is not a time limit: write 20m, 4h, 1h30m, 1:30:00 or 2-00:00",
                    text);
    if (given > 3650L * 86400)
        return fail(err, "the time limit '%s' is longer than ten years", text);
    *seconds = given ? roundup(given, 60) : UNKNOWN;
    return 0;
}

char *time_limit_format(long seconds)
{
    long minutes = howmany(seconds, 60);

    if (seconds == UNKNOWN)
        return xstrdup("UNLIMITED");
    if (minutes >= 1440)
        return xasprintf("%ld-%02ld:%02ld:00", minutes / 1440, minutes / 60 % 24, minutes % 60);
    return xasprintf("%02ld:%02ld:00", minutes / 60, minutes % 60);
}

bool node_range_parse(const char *text, long *fewest, long *most)
{
    AUTO_FREE char *copy = xstrdup(text);
    char *sizes = copy;
    char *step = strchr(copy, ':');

    if (step)
        *step++ = '\0';
    *fewest = AMOUNT_MAX;
    *most = 0;
    while (sizes) {
        long size = amount_parse(strsep(&sizes, ",-"));

        if (size < 1 || (size < *most && !strchr(text, ',')))
            return false;
        *fewest = MIN(*fewest, size);
        *most = MAX(*most, size);
    }
    return !step || amount_parse(step) > 0;
}

/* The numbers in 1-4,7. */
static long range_size(const char *text, size_t length)
{
    AUTO_FREE char *copy = xstrndup(text, length);
    long size = 0;

    for (char *rest = copy; rest;) {
        char *last = strsep(&rest, ",");
        long first = amount_parse(strsep(&last, "-"));

        size += last ? MAX(amount_parse(last) - first, 0) + 1 : 1;
    }
    return MIN(size, AMOUNT_MAX);
}

long host_list_count(const char *text)
{
    long total = 0;

    while (*(text += strspn(text, ", "))) {
        long hosts = 1;

        while (*(text += strcspn(text, ", [")) == '[') {
            size_t length = strcspn(++text, "]");

            hosts *= range_size(text, length);
            hosts = MIN(hosts, AMOUNT_MAX);
            text += length;
        }
        total += hosts;
    }
    return MIN(total, AMOUNT_MAX);
}

/* NULL where the item asks for something else. */
static char *gres_item_gpus(const char *item)
{
    if (text_starts(item, "gres/") || text_starts(item, "gres:"))
        item += strlen("gres/");
    if (strcmp(item, "gpu") == 0)
        return xstrdup("1");
    if (!text_starts(item, "gpu:") && !text_starts(item, "gpu="))
        return NULL;
    char *gpus = xstrdup(item + strlen("gpu:"));
    char *equals = strchr(gpus, '=');
    if (equals)
        *equals = ':';
    bool type_alone = !strchr(gpus, ':') && gpus[strspn(gpus, "0123456789")] && *gpus != '-';
    if (type_alone)
        replace(&gpus, xasprintf("%s:1", gpus));
    return gpus;
}

void gres_split(const char *gres, struct strv *gpus, struct strv *others)
{
    AUTO(strv) struct strv items = {0};

    strv_split(&items, text_or(gres, ""), ",");
    VEC_EACH (item, &items) {
        char *request = gres_item_gpus(*item);

        if (request)
            strv_push_owned(gpus, request);
        else if (strcasecmp(*item, "none") != 0)
            strv_push(others, *item);
    }
}

long gpu_list_count(const char *text)
{
    AUTO_FREE char *copy = xstrdup(text);
    long total = 0;

    for (char *rest = copy; rest;) {
        const char *item = strsep(&rest, ",");
        const char *colon = strrchr(item, ':');
        long count = amount_parse(colon ? colon + 1 : item);

        total += count;
        if (count == UNKNOWN || total > AMOUNT_MAX)
            return UNKNOWN;
    }
    return total;
}

long gres_gpu_count(const char *gres)
{
    AUTO(strv) struct strv gpus = {0};
    AUTO(strv) struct strv others = {0};

    gres_split(gres, &gpus, &others);
    AUTO_FREE char *list = strv_join(&gpus, ",");
    return gpus.count ? gpu_list_count(list) : 0;
}

int size_parse(const char *text, long *bytes, struct error *err)
{
    static const char units[] = "KMGT";
    AUTO_FREE char *digits = xstrndup(text, strspn(text, "0123456789"));
    const char *rest = text + strlen(digits);
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    long count = amount_parse(digits);

    if (count < 1 || !unit ||
        (rest[1] && strcasecmp(rest + 1, "B") != 0 && strcasecmp(rest + 1, "iB") != 0))
        return fail(err, "'%s' is not a size, as in 500M or 4G", text);
    *bytes = count << (10 * (unit - units + 1));
    return 0;
}
