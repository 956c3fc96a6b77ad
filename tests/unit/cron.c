#include "unit.h"

#include "cron/last_seen.h"
#include "cron/nightly_bisect.h"

enum {
    HOUR = 3600
};

static bool has_stopped_after(const struct store *store, long seconds)
{
    AUTO(last_seen_list) struct last_seen_list visits = {0};

    unit_backdate("cron/pulses/poll.json", seconds);
    assert_int_equal(last_seen_read(store, &visits, NULL), 0);
    assert_int_equal(visits.count, 1);
    return visits.items->stopped;
}

TEST(cron_has_stopped_after_twice_its_usual_gap)
{
    struct store store = {"."};

    assert_int_equal(last_seen_note(&store, NULL, NULL), 0);
    assert_false(has_stopped_after(&store, 600));
    assert_true(has_stopped_after(&store, HOUR));
    assert_int_equal(last_seen_note(&store, NULL, NULL), 0);
    assert_false(has_stopped_after(&store, HOUR + 600));
    assert_true(has_stopped_after(&store, 3L * HOUR));
}

TEST(only_the_nights_own_failure_makes_a_commit_bad)
{
    static const struct {
        char *step; /* of the night */
        enum verdict job, build, test;
        enum bisect_outcome bisect_outcome;
    } cases[] = {
        {"test", VERDICT_PASSED, VERDICT_PASSED, VERDICT_PASSED, BISECT_GOOD},
        {"test", VERDICT_FAILED, VERDICT_PASSED, VERDICT_FAILED, BISECT_BAD},
        {"test", VERDICT_FAILED, VERDICT_FAILED, VERDICT_NONE, BISECT_SKIP},
        {"test", VERDICT_FAILED, VERDICT_FAILED, VERDICT_FAILED, BISECT_SKIP},
        {"test", VERDICT_INFRASTRUCTURE, VERDICT_PASSED, VERDICT_FAILED, BISECT_SKIP},
        {"test", VERDICT_SKIPPED, VERDICT_NONE, VERDICT_NONE, BISECT_SKIP},
        {"build", VERDICT_FAILED, VERDICT_PASSED, VERDICT_FAILED, BISECT_GOOD},
        {NULL, VERDICT_TIMEOUT, VERDICT_PASSED, VERDICT_NONE, BISECT_BAD},
        {NULL, VERDICT_FAILED, VERDICT_FAILED, VERDICT_NONE, BISECT_SKIP},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bisect bisect = {.job = "a", .step = cases[i].step, .verdict = VERDICT_TIMEOUT};
        struct step_result steps[] = {{.name = "build", .verdict = cases[i].build},
                                      {.name = "test", .verdict = cases[i].test}};
        struct job_result jobs[] = {{.name = "needed", .verdict = VERDICT_PASSED},
                                    {.name = "a", .verdict = cases[i].job, .steps = {steps, 2}}};

        assert_int_equal(bisect_outcome_of(&bisect, &(struct result){.jobs = {jobs, 2}}),
                         cases[i].bisect_outcome);
    }
}

UNIT_TESTS(cron, cmocka_unit_test(cron_has_stopped_after_twice_its_usual_gap),
           cmocka_unit_test(only_the_nights_own_failure_makes_a_commit_bad))
