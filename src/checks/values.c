#include "checks/values.h"

#include <math.h>
#include <search.h>
#include <string.h>

#include "base/text.h"
#include "checks/benchmark.h"
#include "checks/number.h"
#include "checks/search.h"

enum {
    VALUE_SHOWN = 60,
    LINE_SHOWN = 240,
    DISTINCT_SHOWN = 8
};

/* What one value check or metric asks for, and what was found for it. */
struct tally {
    double min;
    double max;
    long count;
    long distinct;
    bool is_metric;

    long matches;
    struct strv seen;  /* the different values, up to one too many */
    struct strv shown; /* the first few of them */
    void *seen_tree;
    struct samples samples;
    bool failed;
    struct error problem; /* the first */
};

static void free_nothing(void *key)
{
    (void)key;
}

static void tally_clear(struct tally *tally)
{
    tdestroy(tally->seen_tree, free_nothing);
    strv_clear(&tally->seen);
    strv_clear(&tally->shown);
    free(tally->samples.items);
}

static int read_range(struct tally *tally, const char *min, const char *max,
                      const struct strmap *variables)
{
    if (bound_number("min", min, variables, &tally->min, &tally->problem) < 0)
        return -1;
    return bound_number("max", max, variables, &tally->max, &tally->problem);
}

static int check_range(struct tally *tally, double value, const char *text)
{
    if (value >= tally->min && value <= tally->max)
        return 0;

    AUTO_FREE char *shown = text_line(text, VALUE_SHOWN);
    text_trim(shown);
    if (isnan(value))
        return fail(&tally->problem, "'%s' is not a number", shown);
    if (value < tally->min)
        return fail(&tally->problem, "%s is below the minimum of %.15g", shown, tally->min);
    if (value > tally->max)
        return fail(&tally->problem, "%s is above the maximum of %.15g", shown, tally->max);
    return 0;
}

static int compare_text(const void *a, const void *b)
{
    return strcmp(a, b);
}

static int check_value(struct tally *tally, const struct match *match)
{
    const char *text = match->value;
    struct error *err = &tally->problem;

    tally->matches++;
    if (tally->count == 0)
        return fail(err, "expected no match");
    if (tally->count != UNKNOWN && tally->matches > tally->count)
        return fail(err, "expected %ld match%s and found more", tally->count,
                    tally->count == 1 ? "" : "es");
    if (tally->distinct != UNKNOWN && !tfind(text, &tally->seen_tree, compare_text)) {
        strv_push(&tally->seen, text);
        if (tally->shown.count < DISTINCT_SHOWN)
            strv_push_owned(&tally->shown, text_line(match->shown, VALUE_SHOWN));
        must(tsearch(tally->seen.items[tally->seen.count - 1], &tally->seen_tree, compare_text));
        if ((long)tally->seen.count > tally->distinct)
            return fail(err, "expected %ld distinct value%s and found more", tally->distinct,
                        tally->distinct == 1 ? "" : "s");
    }
    if (!tally->is_metric && isnan(tally->min) && isnan(tally->max))
        return 0;

    double value = number_parse(text);
    if (tally->is_metric) {
        if (tally->samples.count == METRIC_VALUES_MAX)
            return fail(err, "it has more than %d values", METRIC_VALUES_MAX);
        *VEC_PUSH(&tally->samples) = value;
    }
    return check_range(tally, value, match->shown);
}

static void found(void *context, const struct match *match)
{
    struct tally *tally = context;

    /* A metric out of its range is still reported, so it needs the rest of its values. */
    if (tally->failed && tally->is_metric && tally->samples.count < METRIC_VALUES_MAX)
        *VEC_PUSH(&tally->samples) = number_parse(match->value);
    if (tally->failed || check_value(tally, match) == 0)
        return;

    AUTO_FREE char *line = text_line(match->line, LINE_SHOWN);
    AUTO_FREE char *problem = xstrdup(tally->problem.text);
    fail(&tally->problem, "%s, in the line '%s'", problem, text_trim(line));
    tally->failed = true;
}

/* What can only be said once the whole output is read. */
static int check_totals(struct tally *tally)
{
    struct error *err = &tally->problem;

    if (!tally->matches && tally->count != 0)
        return fail(err, "no line of the output matches");
    if (tally->matches < tally->count)
        return fail(err, "expected %ld matches and found %ld", tally->count, tally->matches);
    if ((long)tally->seen.count >= tally->distinct)
        return 0;

    AUTO_FREE char *list = strv_join(&tally->shown, ", ");
    return fail(err, "expected %ld distinct values and found %zu (%s%s)", tally->distinct,
                tally->seen.count, list, tally->shown.count < tally->seen.count ? ", ..." : "");
}

static int begin_check(struct tally *tally, const struct value_check *check,
                       const struct strmap *variables, struct searches *searches)
{
    struct error *err = &tally->problem;

    if (read_range(tally, check->min, check->max, variables) < 0 ||
        bound_count("count", check->count, variables, &tally->count, err) < 0 ||
        bound_count("distinct", check->distinct, variables, &tally->distinct, err) < 0)
        return -1;
    return searches_add(searches, check->match, found, tally, err);
}

static int begin_metric(struct tally *tally, const struct metric *metric, const struct strv *files,
                        const struct strmap *variables, struct searches *searches)
{
    tally->is_metric = true;
    tally->count = tally->distinct = UNKNOWN;
    if (read_range(tally, metric->min, metric->max, variables) < 0)
        return -1;
    if (metric->match)
        return searches_add(searches, metric->match, found, tally, &tally->problem);
    if (benchmark_read(metric, files, &tally->samples, &tally->problem) < 0) {
        tally->samples.count = 0;
        return -1;
    }
    tally->matches = (long)tally->samples.count;
    VEC_EACH (value, &tally->samples) {
        AUTO_FREE char *text = xasprintf("%.15g", *value);

        if (check_range(tally, *value, text) < 0)
            return -1;
    }
    return 0;
}

/* NAN if there are none, or if one is NAN. */
static double median_of(struct samples *samples)
{
    VEC_EACH (value, samples)
        if (isnan(*value))
            return NAN;
    return median(samples->items, samples->count);
}

static void record_metric(const struct metric *metric, struct samples *samples,
                          struct step_result *outcome, struct job_result *job)
{
    double value = median_of(samples);

    if (isnan(value))
        return;
    *VEC_PUSH(&outcome->metrics) = (struct number){xstrdup(metric->name), value};
    *VEC_PUSH(&job->metrics) = (struct number){xstrdup(metric->name), value};

    struct metric_result *details = shape_push(&metric_result_shape, &job->metric_details);
    details->name = xstrdup(metric->name);
    details->value = value;
    details->better = metric->better;
    details->tolerance = metric->tolerance;
    if (metric->match && samples->count > 1)
        strv_pushf(&job->notes, "metric '%s' is the median of %zu matches", metric->name,
                   samples->count);
}

static bool has_failed(struct tally *tally)
{
    return tally->failed || check_totals(tally) < 0;
}

void values_check(const struct step *step, const struct evidence *evidence,
                  struct step_result *outcome, struct job_result *job, struct strv *problems)
{
    size_t count = step->values.count + step->metrics.count;
    AUTO_FREE struct tally *checks = xcalloc(count + 1, sizeof(*checks));
    struct tally *metrics = checks + step->values.count;
    AUTO(searches) struct searches searches = {evidence->secrets};
    struct error err;

    for (size_t i = 0; i < step->values.count; i++)
        checks[i].failed =
            begin_check(&checks[i], &step->values.items[i], evidence->variables, &searches) < 0;
    for (size_t i = 0; i < step->metrics.count; i++)
        metrics[i].failed = begin_metric(&metrics[i], &step->metrics.items[i],
                                         evidence->metric_files ? &evidence->metric_files[i] : NULL,
                                         evidence->variables, &searches) < 0;

    bool readable = searches_run(&searches, evidence->log, 0, &err) == 0;
    if (!readable)
        strv_push(problems, err.text);
    for (size_t i = 0; readable && i < step->values.count; i++)
        if (has_failed(&checks[i]))
            strv_pushf(problems, "match '%s': %s", step->values.items[i].match,
                       checks[i].problem.text);
    for (size_t i = 0; readable && i < step->metrics.count; i++) {
        const struct metric *metric = &step->metrics.items[i];

        if (has_failed(&metrics[i]))
            strv_pushf(problems, "metric '%s': %s", metric->name, metrics[i].problem.text);
        record_metric(metric, &metrics[i].samples, outcome, job);
    }
    for (size_t i = 0; i < count; i++)
        tally_clear(&checks[i]);
}
