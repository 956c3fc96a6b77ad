#include "engine/compare.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "store/evidence.h"

/* The tests that ran, as sorted lines "NAME\tf" (failed) or "NAME\tp", so a failure comes first. */
static void load_tests(const struct run *run, size_t job, struct strv *lines)
{
    AUTO_FREE char *path = evidence_tests(run, job);
    AUTO_FREE char *line = NULL;
    AUTO(test_case) struct test_case test = {0};
    int fd = file_open_untrusted(path);
    FILE *file = fd < 0 ? NULL : must(fdopen(fd, "r"));
    size_t size = 0;

    while (file && getline(&line, &size, file) > 0) {
        if (shape_parse(&test_case_shape, &test, line, NULL) < 0 || !test.name ||
            test.status == TEST_SKIPPED)
            continue;
        AUTO_FREE char *name = text_line(test.name, 1000);
        strv_pushf(lines, "%s\t%c", name, test.status == TEST_FAILED ? 'f' : 'p');
    }
    if (file)
        fclose(file);
    strv_sort(lines);
}

static int compare_names(const char *a, const char *b)
{
    return strncmp(a, b, strlen(a) - 1);
}

/* Returns the line at *at, and moves past every line of that name. */
static const char *take_test(const struct strv *lines, size_t *at)
{
    const char *line = lines->items[*at];

    while (*at < lines->count && compare_names(line, lines->items[*at]) == 0)
        ++*at;
    return line;
}

static void note_test(struct test_names *list, const char *line)
{
    if (list->count++ < TEST_NAMES_MAX)
        strv_push_owned(&list->names, xstrndup(line, strlen(line) - 2));
}

static void compare_tests(const struct run *run, struct job_comparison *job)
{
    AUTO(strv) struct strv before = {0};
    AUTO(strv) struct strv after = {0};

    job->fixed.count = job->broken.count = job->added.count = job->lost.count = 0;
    load_tests(run, (size_t)job->before, &before);
    load_tests(run, (size_t)job->after, &after);
    for (size_t b = 0, a = 0; b < before.count || a < after.count;) {
        int order = b == before.count  ? 1
                    : a == after.count ? -1
                                       : compare_names(before.items[b], after.items[a]);
        const char *old = order <= 0 ? take_test(&before, &b) : NULL;
        const char *now = order >= 0 ? take_test(&after, &a) : NULL;

        if (order < 0)
            note_test(&job->lost, old);
        else if (order > 0)
            note_test(&job->added, now);
        else if (!text_same(old, now))
            note_test(text_ends(now, "p") ? &job->fixed : &job->broken, now);
    }
}

static void compare_metrics(const struct job_result *before, const struct job_result *after,
                            struct job_comparison *job)
{
    VEC_EACH (metric, &after->metric_details) {
        struct metric_change *change = shape_push(&metric_change_shape, &job->metrics);

        change->name = xstrdup(metric->name);
        change->after = metric->value;
        change->better = metric->better;
        change->tolerance = metric->tolerance;
        VEC_EACH (old, &before->metric_details)
            if (text_same(old->name, metric->name))
                change->before = old->value;
        change->regressed =
            metric_regressed(change->after, change->before, change->better, change->tolerance);
    }
}

static char *find_regression(const struct result *result)
{
    VEC_EACH (job, &result->comparison.jobs)
        VEC_EACH (metric, &job->metrics)
            if (metric->regressed && !result->jobs.items[job->after].allow_failure)
                return xasprintf("job '%s': metric '%s' went from %.6g to %.6g, past its tolerance "
                                 "of %.3g%%",
                                 job->name, metric->name, metric->before, metric->after,
                                 metric->tolerance * 100);
    return NULL;
}

/* A job of the base commit that the cluster kept from giving a metric to compare HEAD with. */
static const struct job_result *find_unmeasured(const struct result *result)
{
    VEC_EACH (job, &result->comparison.jobs) {
        const struct job_result *before = &result->jobs.items[job->before];

        VEC_EACH (metric, &job->metrics)
            if (before->verdict == VERDICT_INFRASTRUCTURE && !before->allow_failure &&
                isnan(metric->before) && !isnan(metric->tolerance))
                return before;
    }
    return NULL;
}

/* NULL if a job failed on the base commit that passes now. */
static char *find_missing_red(const struct result *result)
{
    const struct job_result *other = NULL;

    VEC_EACH (job, &result->comparison.jobs) {
        const struct job_result *before = &result->jobs.items[job->before];

        if (before->verdict == VERDICT_FAILED &&
            result->jobs.items[job->after].verdict == VERDICT_PASSED)
            return NULL;
        if (!other && verdict_is_bad(before->verdict))
            other = before;
    }
    if (other)
        return xasprintf("red then green was expected, but job '%s' ended as %s, which proves "
                         "nothing: %s",
                         other->name, verdict_word(other->verdict), other->reason);
    return xstrdup("red then green was expected, but the base commit passes too");
}

void compare_conclude(const struct run *run, struct result *result)
{
    /* The plan has all jobs of one side, and then the other's in the same order. */
    size_t half = result->jobs.count / 2;

    for (size_t i = 0; i < half; i++) {
        struct job_comparison *job = shape_push(&job_comparison_shape, &result->comparison.jobs);
        const struct job_result *after = &result->jobs.items[half + i];

        job->name = xstrdup(after->name + strlen(side_names[SIDE_AFTER]) + 1);
        job->before = (long)i;
        job->after = (long)(half + i);
        compare_metrics(&result->jobs.items[i], after, job);
        compare_tests(run, job);
    }
    if (result->verdict != VERDICT_PASSED)
        return;
    char *problem = find_regression(result);
    if (!problem && result->comparison.expect_red_green)
        problem = find_missing_red(result);
    const struct job_result *unmeasured = find_unmeasured(result);
    if (problem) {
        result->verdict = VERDICT_FAILED;
        result->exit_code = EXIT_EXPECTATION;
        replace(&result->reason, problem);
    } else if (unmeasured) {
        result->verdict = VERDICT_INFRASTRUCTURE;
        result->exit_code = EXIT_INFRASTRUCTURE;
        replace(&result->reason, xasprintf("the metrics could not be compared: job '%s': %s",
                                           unmeasured->name, unmeasured->reason));
    } else if (result->comparison.expect_red_green) {
        replace(&result->reason,
                xstrdup("red, then green: the base commit fails, and this one passes"));
    }
}
