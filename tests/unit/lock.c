#include "unit.h"

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/process.h"

enum {
    PATIENCE = 600,
    HOUR = 3600
};

static const struct lock_rules plain = {"lock", .patience = PATIENCE};
static const struct lock_rules numbered = {"owner.", true, PATIENCE, 6 * HOUR};

static int try_lock(const char *folder, const struct lock_rules *rules)
{
    AUTO(lock) struct lock lock = {0};

    return lock_take(&lock, folder, rules, NULL);
}

TEST(a_lock_ends_when_it_is_given_up)
{
    AUTO(lock) struct lock first = {0};

    assert_int_equal(lock_take(&first, ".", &plain, NULL), 1);
    assert_int_equal(try_lock(".", &plain), 0);
    lock_clear(&first);
    assert_int_equal(try_lock(".", &plain), 1);
    assert_int_equal(try_lock("missing", &plain), -1);
}

TEST(another_host_keeps_its_lock_until_it_falls_silent)
{
    unit_write("far/owner.1", "another-host boot 1 2 3\n");
    assert_int_equal(try_lock("far", &numbered), 0);
    unit_backdate("far/owner.1", HOUR);
    assert_int_equal(try_lock("far", &numbered), 1);
}

TEST(an_owner_that_promises_no_heartbeat_gets_more_time)
{
    unit_write("old/owner.9", "another-host boot 1 2 3");
    unit_write("old/owner.10", "a-third-host boot 1 2 3");
    unit_backdate("old/owner.9", 7L * HOUR);
    unit_backdate("old/owner.10", HOUR);
    assert_int_equal(try_lock("old", &numbered), 0);
    unit_backdate("old/owner.10", 7L * HOUR);
    assert_int_equal(try_lock("old", &numbered), 1);
}

TEST(an_emptied_lock_is_free_and_a_living_owner_is_never_too_old)
{
    AUTO_FREE char *identity = process_identity();

    unit_write("near/owner.7", identity);
    unit_backdate("near/owner.7", 7L * HOUR);
    assert_int_equal(try_lock("near", &numbered), 0);
    unit_write("near/owner.7", "");
    assert_int_equal(try_lock("near", &numbered), 1);
}

TEST(an_owner_keeps_its_lock_fresh)
{
    AUTO(lock) struct lock lock = {0};
    double deadline = clock_now() + 60;

    assert_int_equal(lock_take(&lock, ".", &(struct lock_rules){"fresh", .patience = 0.1}, NULL),
                     1);
    unit_backdate("fresh", HOUR);
    while (file_age("fresh") > PATIENCE && clock_now() < deadline)
        clock_sleep(0.01);
    assert_true(file_age("fresh") < PATIENCE);
}

/* Dies with the lock, for the others to take over. */
static void compete(void)
{
    for (int won = 1;;) {
        struct lock lock = {0};

        if (lock_take(&lock, ".", &numbered, NULL) != 1)
            continue;
        if (mkdir("inside", 0700) < 0 || usleep(200) < 0 || rmdir("inside") < 0)
            _exit(1);
        if (won++ == 10)
            _exit(0);
        lock_clear(&lock);
    }
}

TEST(no_two_processes_have_a_lock_at_once)
{
    pid_t children[6];
    int status;

    for (size_t i = 0; i < COUNT_OF(children); i++)
        if ((children[i] = fork()) == 0)
            compete();
    for (size_t i = 0; i < COUNT_OF(children); i++) {
        assert_int_equal(waitpid(children[i], &status, 0), children[i]);
        assert_int_equal(status, 0);
    }
}

UNIT_TESTS(lock, cmocka_unit_test(a_lock_ends_when_it_is_given_up),
           cmocka_unit_test(another_host_keeps_its_lock_until_it_falls_silent),
           cmocka_unit_test(an_owner_that_promises_no_heartbeat_gets_more_time),
           cmocka_unit_test(an_emptied_lock_is_free_and_a_living_owner_is_never_too_old),
           cmocka_unit_test(an_owner_keeps_its_lock_fresh),
           cmocka_unit_test(no_two_processes_have_a_lock_at_once))
