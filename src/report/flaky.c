#include "report/flaky.h"

#include "base/text.h"
#include "result/job_key.h"

#define SHAPE_OF struct flaky_test
static const struct field flaky_fields[] = {
    FIELD(TEXT, name),   FIELD(TEXT, repository), FIELD(TEXT, commit),     FIELD(TEXT, mode),
    FIELD(TEXT, job),    FIELD(TEXT, step),       FIELD(TEXT, message),    FIELD(LONG, failures),
    FIELD(LONG, passes), FIELD(TEXT, failed_run), FIELD(TEXT, passed_run),
};
const struct shape flaky_test_shape = SHAPE(flaky_fields);
#undef SHAPE_OF

static struct flaky_tests *suspects_of(struct flaky_search *search, const struct result *result,
                                       const struct job_result *job, bool add)
{
    /* The side "before" is of another commit, and a broken node fails sound tests. */
    if (!result->origin.commit || job->side == SIDE_BEFORE ||
        job->verdict == VERDICT_INFRASTRUCTURE || job->verdict == VERDICT_CANCELLED)
        return NULL;
    AUTO_FREE char *key = job_key(JOB_KEY_TESTS, &result->origin, result->mode, job);
    long number = keys_number(&search->jobs, (const char *[]){key}, 1, add);
    if (number == UNKNOWN)
        return NULL;
    if ((size_t)number == search->suspects.count)
        return VEC_PUSH(&search->suspects);
    return &search->suspects.items[number];
}

static const struct step_result *step_named(const struct job_result *job, const char *name)
{
    VEC_EACH (step, &job->steps)
        if (text_same(step->name, name))
            return step;
    return NULL;
}

static bool is_about(const struct flaky_test *suspect, const struct test_case *test)
{
    return text_same(suspect->name, test->name) && text_same(suspect->step, test->step);
}

static void note_failure(struct flaky_tests *suspects, const struct result *result,
                         const struct job_result *job, const struct test_case *test)
{
    const struct step_result *step = step_named(job, test->step);
    const struct flaky_test borrowed = {.name = test->name,
                                        .repository = result->origin.repository,
                                        .commit = result->origin.commit,
                                        .mode = result->mode,
                                        .job = job->name,
                                        .step = test->step,
                                        .message = test->message,
                                        .failed_run = result->run};

    VEC_EACH (suspect, suspects)
        if (is_about(suspect, test))
            return;
    if (step) {
        struct flaky_test *suspect = VEC_PUSH(suspects);

        shape_copy(&flaky_test_shape, suspect, &borrowed);
        suspect->totals = step->tests;
    }
}

void flaky_note_failures(struct flaky_search *search, const struct result *result)
{
    VEC_EACH (job, &result->jobs) {
        struct flaky_tests *suspects =
            job->failed_tests.count ? suspects_of(search, result, job, true) : NULL;

        for (size_t i = 0; suspects && i < job->failed_tests.count; i++)
            note_failure(suspects, result, job, &job->failed_tests.items[i]);
    }
}

static void judge(struct flaky_test *suspect, const char *run, const struct job_result *job)
{
    const struct step_result *step = step_named(job, suspect->step);

    VEC_EACH (test, &job->failed_tests) {
        if (is_about(suspect, test)) {
            suspect->failures++;
            return;
        }
    }
    if (!step || job->tests.failed > (long)job->failed_tests.count ||
        step->tests.total != suspect->totals.total ||
        step->tests.skipped != suspect->totals.skipped)
        return;
    if (!suspect->passes++)
        suspect->passed_run = xstrdup(run);
}

void flaky_note_passes(struct flaky_search *search, const struct result *result)
{
    VEC_EACH (job, &result->jobs) {
        struct flaky_tests *suspects = suspects_of(search, result, job, false);

        for (size_t i = 0; suspects && i < suspects->count; i++)
            judge(&suspects->items[i], result->run, job);
    }
}

void flaky_collect(const struct flaky_search *search, struct flaky_tests *found)
{
    VEC_EACH (suspects, &search->suspects)
        VEC_EACH (suspect, suspects)
            if (suspect->passes)
                shape_copy(&flaky_test_shape, VEC_PUSH(found), suspect);
}

void flaky_search_clear(struct flaky_search *search)
{
    VEC_EACH (suspects, &search->suspects) {
        VEC_EACH (suspect, suspects)
            shape_clear(&flaky_test_shape, suspect);
        free(suspects->items);
    }
    free(search->suspects.items);
    keys_clear(&search->jobs);
    *search = (struct flaky_search){0};
}
