#include "report/flaky.h"

#include "base/text.h"

#define SHAPE_OF struct flaky_test
static const struct field flaky_fields[] = {
    FIELD(TEXT, name),
    {.kind = FIELD_STRUCT, .offset = offsetof(struct flaky_test, key), .shape = &job_key_shape},
    FIELD(TEXT, commit),
    FIELD(TEXT, step),
    FIELD(TEXT, message),
    FIELD(LONG, failures),
    FIELD(LONG, passes),
    FIELD(TEXT, failed_run),
    FIELD(TEXT, passed_run),
};
const struct shape flaky_test_shape = SHAPE(flaky_fields);
#undef SHAPE_OF

static struct flaky_tests *candidates_of(struct flaky_search *search, const struct result *result,
                                         const struct job_result *job, bool add)
{
    /* The side "before" is of another commit, and a broken node fails sound tests. */
    if (!result->origin.commit || result->origin.uncommitted || job->side == SIDE_BEFORE ||
        job->carried_from || job->verdict == VERDICT_INFRASTRUCTURE ||
        job->verdict == VERDICT_CANCELLED)
        return NULL;
    AUTO_FREE char *key = job_key_text(job_key_of(&result->origin, result->mode, job));
    long number = keys_number(&search->jobs, (const char *[]){key, result->origin.commit}, 2, add);
    if (number == UNKNOWN)
        return NULL;
    if ((size_t)number == search->candidates.count)
        return VEC_PUSH(&search->candidates);
    return &search->candidates.items[number];
}

static const struct step_result *step_named(const struct job_result *job, const char *name)
{
    VEC_EACH (step, &job->steps)
        if (text_same(step->name, name))
            return step;
    return NULL;
}

static bool is_about(const struct flaky_test *candidate, const struct test_case *test)
{
    return text_same(candidate->name, test->name) && text_same(candidate->step, test->step);
}

static void note_failure(struct flaky_tests *candidates, const struct result *result,
                         const struct job_result *job, const struct test_case *test)
{
    const struct step_result *step = step_named(job, test->step);
    const struct flaky_test borrowed = {.name = test->name,
                                        .key = job_key_of(&result->origin, result->mode, job),
                                        .commit = result->origin.commit,

                                        .step = test->step,
                                        .message = test->message,
                                        .failed_run = result->run};

    VEC_EACH (candidate, candidates)
        if (is_about(candidate, test))
            return;
    if (step) {
        struct flaky_test *candidate = VEC_PUSH(candidates);

        shape_copy(&flaky_test_shape, candidate, &borrowed);
        candidate->totals = step->tests;
    }
}

void flaky_note_failures(struct flaky_search *search, const struct result *result)
{
    VEC_EACH (job, &result->jobs) {
        bool any = job->failed_tests.count || job->flaky_tests.count;
        struct flaky_tests *candidates = any ? candidates_of(search, result, job, true) : NULL;

        if (!candidates)
            continue;
        VEC_EACH (test, &job->failed_tests)
            note_failure(candidates, result, job, test);
        VEC_EACH (test, &job->flaky_tests)
            note_failure(candidates, result, job, test);
    }
}

static void count_pass(struct flaky_test *candidate, const char *run)
{
    if (!candidate->passes++)
        candidate->passed_run = xstrdup(run);
}

static void count_outcome(struct flaky_test *candidate, const char *run,
                          const struct job_result *job)
{
    const struct step_result *step = step_named(job, candidate->step);

    VEC_EACH (test, &job->failed_tests) {
        if (is_about(candidate, test)) {
            candidate->failures++;
            return;
        }
    }
    VEC_EACH (test, &job->flaky_tests) {
        if (is_about(candidate, test)) {
            candidate->failures++;
            count_pass(candidate, run);
            return;
        }
    }
    if (!step || job->tests.failed > (long)job->failed_tests.count ||
        step->tests.total != candidate->totals.total ||
        step->tests.skipped != candidate->totals.skipped)
        return;
    count_pass(candidate, run);
}

void flaky_note_passes(struct flaky_search *search, const struct result *result)
{
    VEC_EACH (job, &result->jobs) {
        struct flaky_tests *candidates = candidates_of(search, result, job, false);

        for (size_t i = 0; candidates && i < candidates->count; i++)
            count_outcome(&candidates->items[i], result->run, job);
    }
}

void flaky_collect(const struct flaky_search *search, struct flaky_tests *found)
{
    VEC_EACH (candidates, &search->candidates)
        VEC_EACH (candidate, candidates)
            if (candidate->passes)
                shape_copy(&flaky_test_shape, VEC_PUSH(found), candidate);
}

void flaky_search_clear(struct flaky_search *search)
{
    VEC_EACH (candidates, &search->candidates) {
        VEC_EACH (candidate, candidates)
            shape_clear(&flaky_test_shape, candidate);
        free(candidates->items);
    }
    free(search->candidates.items);
    keys_clear(&search->jobs);
    *search = (struct flaky_search){0};
}
