#include "unit.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/lock.h"
#include "cron/last_seen.h"
#include "cron/nightly_bisect.h"

enum {
    HOUR = 3600
};

static void backdate(const char *path, long seconds)
{
    struct timespec then = {.tv_sec = time(NULL) - seconds};

    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

TEST(a_turn_ends_when_it_is_given_up)
{
    AUTO(turn) struct turn first = {0};
    AUTO(turn) struct turn second = {0};

    assert_int_equal(turn_take(&first, "given", NULL), 1);
    assert_int_equal(turn_take(&second, "given", NULL), 0);
    turn_clear(&first);
    assert_int_equal(turn_take(&second, "given", NULL), 1);
}

TEST(another_host_keeps_its_turn_until_it_falls_silent)
{
    AUTO(turn) struct turn turn = {0};

    unit_write("far/7", "another-host boot 1 2 3");
    assert_int_equal(turn_take(&turn, "far", NULL), 0);
    backdate("far/7", HOUR);
    assert_int_equal(turn_take(&turn, "far", NULL), 1);
}

/* Leaves with its last turn still taken. */
static void compete(void)
{
    for (int won = 1;;) {
        struct turn turn = {0};

        if (turn_take(&turn, "race", NULL) != 1)
            continue;
        if (mkdir("inside", 0700) < 0 || usleep(200) < 0 || rmdir("inside") < 0)
            _exit(1);
        if (won++ == 10)
            _exit(0);
        turn_clear(&turn);
    }
}

TEST(no_two_processes_have_a_turn_at_once)
{
    pid_t children[4];
    int status;

    for (size_t i = 0; i < COUNT_OF(children); i++)
        if ((children[i] = fork()) == 0)
            compete();
    for (size_t i = 0; i < COUNT_OF(children); i++) {
        assert_int_equal(waitpid(children[i], &status, 0), children[i]);
        assert_int_equal(status, 0);
    }
}

static bool has_stopped_after(const struct store *store, long seconds)
{
    AUTO(last_seen_list) struct last_seen_list pulses = {0};

    backdate("cron/pulses/poll.json", seconds);
    assert_int_equal(last_seen_read(store, &pulses, NULL), 0);
    assert_int_equal(pulses.count, 1);
    return pulses.items->stopped;
}

TEST(a_pulse_has_stopped_after_twice_its_usual_gap)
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
        {"test", VERDICT_PASSED, VERDICT_PASSED, VERDICT_PASSED, FINDING_GOOD},
        {"test", VERDICT_FAILED, VERDICT_PASSED, VERDICT_FAILED, FINDING_BAD},
        {"test", VERDICT_FAILED, VERDICT_FAILED, VERDICT_NONE, FINDING_NONE},
        {"test", VERDICT_FAILED, VERDICT_FAILED, VERDICT_FAILED, FINDING_NONE},
        {"test", VERDICT_INFRASTRUCTURE, VERDICT_PASSED, VERDICT_FAILED, FINDING_NONE},
        {"test", VERDICT_SKIPPED, VERDICT_NONE, VERDICT_NONE, FINDING_NONE},
        {"build", VERDICT_FAILED, VERDICT_PASSED, VERDICT_FAILED, FINDING_GOOD},
        {NULL, VERDICT_TIMEOUT, VERDICT_PASSED, VERDICT_NONE, FINDING_BAD},
        {NULL, VERDICT_FAILED, VERDICT_FAILED, VERDICT_NONE, FINDING_NONE},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bisect bisect = {.job = "a", .step = cases[i].step, .verdict = VERDICT_TIMEOUT};
        struct step_result steps[] = {{.name = "build", .verdict = cases[i].build},
                                      {.name = "test", .verdict = cases[i].test}};
        struct job_result jobs[] = {{.name = "needed", .verdict = VERDICT_PASSED},
                                    {.name = "a", .verdict = cases[i].job, .steps = {steps, 2}}};

        assert_int_equal(bisect_judge(&bisect, &(struct result){.jobs = {jobs, 2}}),
                         cases[i].bisect_outcome);
    }
}

UNIT_TESTS(cron, cmocka_unit_test(a_turn_ends_when_it_is_given_up),
           cmocka_unit_test(another_host_keeps_its_turn_until_it_falls_silent),
           cmocka_unit_test(no_two_processes_have_a_turn_at_once),
           cmocka_unit_test(a_pulse_has_stopped_after_twice_its_usual_gap),
           cmocka_unit_test(only_the_nights_own_failure_makes_a_commit_bad))
