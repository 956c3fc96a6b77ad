#include "report/words.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"

static const struct words nothing = {""};

PRINTF_LIKE(1) static struct words words(const char *format, ...)
{
    struct words out;
    va_list args;

    va_start(args, format);
    vsnprintf(out.text, sizeof(out.text), format, args);
    va_end(args);
    return out;
}

struct words words_number(double value)
{
    if (!isfinite(value))
        return nothing;
    if (fabs(value) >= 1000 && fabs(value) < 999999.5)
        return words("%.0f", value);
    struct words plain = words("%.4g", value);
    const char *exponent = strchr(plain.text, 'e');
    if (!exponent)
        return plain;
    return words("%.*se%ld", (int)(exponent - plain.text), plain.text,
                 strtol(exponent + 1, NULL, 10));
}

struct words words_duration(double seconds)
{
    return isnan(seconds) ? nothing : words("%s", duration_text(seconds).text);
}

struct words words_gpu_hours(double gpu_seconds)
{
    double hours = gpu_seconds / 3600;

    if (isnan(hours))
        return nothing;
    if (hours <= 0)
        return words("0");
    return hours < 0.005 ? words("<0.01") : words("%.*f", hours < 10 ? 2 : 1, hours);
}

struct words words_change(double base, double value)
{
    double percent = value == base ? 0 : (value - base) / fabs(base) * 100;

    return isfinite(percent) ? words("%+.1f%%", percent) : nothing;
}

struct words words_tests(const struct test_totals *tests)
{
    const long counts[] = {tests->total - tests->failed - tests->skipped, tests->failed,
                           tests->skipped};
    static const char *const names[] = {"passed", "failed", "skipped"};
    struct words out = nothing;

    if (tests->total <= 0)
        return tests->total ? nothing : words("none ran");
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        if (counts[i] > 0)
            out = words("%s%s%ld %s", out.text, *out.text ? ", " : "", counts[i], names[i]);
    return out;
}

struct words words_count(size_t count, const char *noun)
{
    return words("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

struct words words_time(const char *time)
{
    double epoch = clock_parse(time);

    if (isnan(epoch))
        return nothing;
    AUTO_FREE char *utc = clock_format(epoch);
    return words("%.10s %.5s UTC", utc, utc + strcspn(utc, "T") + 1);
}

const char *words_status(enum state state, enum verdict verdict)
{
    return state == STATE_FINISHED ? verdict_word(verdict) : state_names[state];
}

const char *words_title(enum state state, enum verdict verdict)
{
    static const char *const unfinished[] = {"Waiting", "Queued", "Running"};
    static const char *const titles[VERDICT_COUNT] = {
        [VERDICT_NONE] = "Unfinished",
        [VERDICT_REFUSED] = "Refused",
        [VERDICT_FAILED] = "Failed",
        [VERDICT_OUT_OF_MEMORY] = "Out of memory",
        [VERDICT_TIMEOUT] = "Timed out",
        [VERDICT_CANCELLED] = "Cancelled",
        [VERDICT_INFRASTRUCTURE] = "Cluster fault",
        [VERDICT_PASSED] = "Passed",
        [VERDICT_SKIPPED] = "Skipped",
    };

    return state == STATE_FINISHED ? titles[verdict] : unfinished[state];
}

const char *words_ending(enum verdict verdict)
{
    static const char *const endings[VERDICT_COUNT] = {
        [VERDICT_REFUSED] = "was refused",
        [VERDICT_OUT_OF_MEMORY] = "ran out of memory",
        [VERDICT_TIMEOUT] = "timed out",
        [VERDICT_CANCELLED] = "was cancelled",
        [VERDICT_INFRASTRUCTURE] = "met a cluster fault",
        [VERDICT_SKIPPED] = "was skipped",
    };

    return text_or(endings[verdict], verdict_word(verdict));
}

const char *words_caveat(enum verdict verdict)
{
    static const char *const caveats[VERDICT_COUNT] = {
        [VERDICT_REFUSED] = "The request is at fault, not the code.",
        [VERDICT_OUT_OF_MEMORY] = "That is the node's memory, not a GPU's; 'mem' asks for more.",
        [VERDICT_TIMEOUT] = "Either it hangs, or its limit is too short.",
        [VERDICT_INFRASTRUCTURE] = "The cluster is at fault, not the code.",
        [VERDICT_SKIPPED] = "Nothing was tested.",
    };

    return caveats[verdict];
}

enum tone words_tone(enum verdict verdict)
{
    static const enum tone tones[VERDICT_COUNT] = {
        [VERDICT_REFUSED] = TONE_FAULT,     [VERDICT_FAILED] = TONE_BAD,
        [VERDICT_OUT_OF_MEMORY] = TONE_BAD, [VERDICT_TIMEOUT] = TONE_BAD,
        [VERDICT_CANCELLED] = TONE_QUIET,   [VERDICT_INFRASTRUCTURE] = TONE_FAULT,
        [VERDICT_PASSED] = TONE_GOOD,       [VERDICT_SKIPPED] = TONE_QUIET,
    };

    return tones[verdict];
}

char *words_code_name(const char *job, const char *step)
{
    char *name = xasprintf("%s%s%s_rc", text_or(job, ""), job ? "_" : "", text_or(step, ""));

    for (char *at = name; *at; at++)
        if (!isalnum((unsigned char)*at) && *at != '-')
            *at = '_';
    return name;
}
