#include "unit.h"

#include <math.h>

#include "engine/internal.h"

enum {
    START = 1000, /* any moment but 0 */
    FILE_DELAY = 60
};

/* One that entered `phase` at START, by the usual way. */
static struct attempt attempt_in(enum phase phase)
{
    struct attempt attempt = {.id = phase >= PHASE_QUEUED ? "7" : NULL, .records.ended = NAN};

    for (enum phase passed = PHASE_SUBMITTING; passed <= phase; passed++)
        if (passed == phase || (passed != PHASE_UNSURE && passed != PHASE_ENDING))
            attempt_enter_at(&attempt, passed, START);
    return attempt;
}

TEST(an_attempt_is_in_the_highest_phase_that_it_has_entered)
{
    struct attempt attempt = {0};

    assert_int_equal(attempt_phase(&attempt), PHASE_WAITING);
    attempt_enter_at(&attempt, PHASE_ENDING, 5);
    attempt_enter_at(&attempt, PHASE_RUNNING, 6);
    attempt_enter_at(&attempt, PHASE_ENDING, 7);
    assert_int_equal(attempt_phase(&attempt), PHASE_ENDING);
    assert_true(attempt.since[PHASE_ENDING] == 5);
}

enum {
    ENDED = 1,
    COMPLETE = 2,
    COMPLETING = 4,
    KILLED = 8,
    FORGOTTEN = 16,
    CANCEL_SENT = 32,
    UNREACHABLE = 64,
};

TEST(an_attempt_is_over_when_waiting_could_not_change_its_verdict)
{
    static const struct {
        enum phase phase;
        int flags;
        char *state;
        double over_after; /* seconds; 0 for at once */
    } cases[] = {
        {PHASE_SUBMITTING, 0, NULL, INFINITY},
        {PHASE_UNSURE, FORGOTTEN, NULL, INFINITY},
        {PHASE_QUEUED, 0, "PENDING", INFINITY},
        {PHASE_RUNNING, UNREACHABLE, "RUNNING", INFINITY},
        {PHASE_ENDING, ENDED, "RUNNING", INFINITY},
        {PHASE_ENDING, ENDED, NULL, INFINITY},
        {PHASE_ENDING, ENDED | COMPLETE, "COMPLETED", 0},
        {PHASE_ENDING, ENDED | COMPLETE | COMPLETING, "FAILED", 0},
        {PHASE_ENDING, ENDED | COMPLETE | FORGOTTEN, NULL, 0},
        {PHASE_ENDING, ENDED, "COMPLETED", FILE_DELAY},
        {PHASE_ENDING, 0, "FAILED", FILE_DELAY},
        {PHASE_ENDING, FORGOTTEN, NULL, FILE_DELAY},
        {PHASE_ENDING, KILLED, "FAILED", 2.5},
        {PHASE_ENDING, 0, "NODE_FAIL", 2.5},
        {PHASE_ENDING, COMPLETING, "TIMEOUT", 45},
        {PHASE_STOPPING, 0, "CANCELLED", INFINITY},
        {PHASE_STOPPING, CANCEL_SENT, "CANCELLED", 0},
        {PHASE_STOPPING, CANCEL_SENT | COMPLETING, "CANCELLED", 2.5},
        {PHASE_STOPPING, CANCEL_SENT | COMPLETING | ENDED, "CANCELLED", 0},
        {PHASE_STOPPING, CANCEL_SENT, "RUNNING", 2.5},
        {PHASE_STOPPING, CANCEL_SENT | UNREACHABLE, "RUNNING", 0},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        int flags = cases[i].flags;
        struct attempt attempt = attempt_in(cases[i].phase);
        struct end_facts facts = {.file_delay = FILE_DELAY,
                                  .unreachable = flags & UNREACHABLE,
                                  .complete = flags & COMPLETE,
                                  .waiting_since = START};

        attempt.records.ended = flags & ENDED ? 1 : NAN;
        attempt.slurm.state = cases[i].state;
        attempt.slurm.completing = flags & COMPLETING;
        attempt.slurm.signal = flags & KILLED ? 9 : 0;
        attempt.answered_at = cases[i].state || flags & FORGOTTEN ? START : 0;
        attempt.cancel_sent = flags & CANCEL_SENT;
        for (int tenths = 1; tenths < 1000; tenths += 7) {
            facts.now = START + tenths / 10.0;
            if (attempt_is_over(&attempt, &facts) != (tenths / 10.0 > cases[i].over_after))
                fail_msg("case %zu is wrong after %d tenths of a second", i, tenths);
        }
    }
}

TEST(slurm_is_asked_ever_more_rarely_but_at_once_when_a_job_ends)
{
    static const struct {
        enum phase first, second; /* two shards of one job */
        double asked, due;        /* seconds from START */
        double min_interval;
    } cases[] = {
        {PHASE_WAITING, PHASE_SUBMITTING, -1, INFINITY},
        {PHASE_QUEUED, PHASE_QUEUED, -1, 1},
        {PHASE_QUEUED, PHASE_QUEUED, 1, 3},
        {PHASE_QUEUED, PHASE_RUNNING, 9, 27},
        {PHASE_QUEUED, PHASE_QUEUED, 600, 660},
        {PHASE_RUNNING, PHASE_RUNNING, -1, 25},
        {PHASE_RUNNING, PHASE_RUNNING, 25, 75},
        {PHASE_RUNNING, PHASE_UNSURE, -1, 0},
        {PHASE_ENDING, PHASE_ENDING, -1, 0.02},
        {PHASE_ENDING, PHASE_ENDING, 0.02, 0.06},
        {PHASE_ENDING, PHASE_RUNNING, -1, 1},
        {PHASE_ENDING, PHASE_WAITING, -1, 1},
        {PHASE_ENDING, PHASE_ENDING, -1, 9, 10},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct job job = {.base = "a"};
        struct job_result result = {0};
        struct task tasks[] = {{0, &job, &result, attempt_in(cases[i].first)},
                               {1, &job, &result, attempt_in(cases[i].second)}};
        struct site site = {.min_query_interval = cases[i].min_interval};
        struct run run = {0};
        struct engine engine = {.run = &run,
                                .site = &site,
                                .tasks = tasks,
                                .count = COUNT_OF(tasks),
                                .backoff_start = START,
                                .asked_at = START + cases[i].asked};
        double due = query_due(&engine) - START;

        if (due != cases[i].due && !(fabs(due - cases[i].due) < 1e-6))
            fail_msg("case %zu is due after %g s", i, due);
    }
}

static double due_after_a_shards_end(struct job job, bool fail_fast, long exit_code)
{
    struct step_record step = {.exit_code = exit_code};
    struct job_result result = {0};
    struct task tasks[] = {{0, &job, &result, attempt_in(PHASE_ENDING)},
                           {1, &job, &result, attempt_in(PHASE_RUNNING)}};
    struct run run = {.spec.plan.fail_fast = fail_fast};
    struct engine engine = {.run = &run,
                            .site = &(struct site){0},
                            .tasks = tasks,
                            .count = COUNT_OF(tasks),
                            .backoff_start = START,
                            .asked_at = START - 1};

    tasks->attempt.records.steps.items = &step;
    tasks->attempt.records.steps.count = 1;
    return query_due(&engine) - START;
}

TEST(a_shard_that_will_set_off_fail_fast_does_not_wait_for_the_next_round)
{
    assert_true(due_after_a_shards_end((struct job){0}, true, 1) < 0.1);
    assert_true(due_after_a_shards_end((struct job){0}, true, 0) > 0.9);
    assert_true(due_after_a_shards_end((struct job){0}, false, 1) > 0.9);
    assert_true(due_after_a_shards_end((struct job){.retries = 1}, true, 1) > 0.9);
    assert_true(due_after_a_shards_end((struct job){.allow_failure = true}, true, 1) > 0.9);
}

UNIT_TESTS(attempt, cmocka_unit_test(an_attempt_is_in_the_highest_phase_that_it_has_entered),
           cmocka_unit_test(an_attempt_is_over_when_waiting_could_not_change_its_verdict),
           cmocka_unit_test(slurm_is_asked_ever_more_rarely_but_at_once_when_a_job_ends),
           cmocka_unit_test(a_shard_that_will_set_off_fail_fast_does_not_wait_for_the_next_round))
