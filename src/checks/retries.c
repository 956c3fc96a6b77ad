#include "checks/retries.h"

void retries_add(struct retries *retries, const char *identity, long round, struct test_case *test)
{
    long key = keys_number(&retries->keys, &identity, 1, true);
    bool first = (size_t)key == retries->tests.count;

    if (first)
        *VEC_PUSH(&retries->tests) = (struct tried_test){.round = -1, .last_failure = UNKNOWN};

    struct tried_test *tried = &retries->tests.items[key];
    if (round != tried->round + 1 ||
        (!first && retries->tries.items[tried->last].status == TEST_PASSED))
        retries->irregular = true;
    tried->round = round;
    tried->last = retries->tries.count;
    if (test->status == TEST_FAILED)
        tried->last_failure = (long)tried->last;
    *VEC_PUSH(&retries->tries) = *test;
    *test = (struct test_case){0};
}

/* A flaky test has the message, place and output of its last failure. */
static struct test_case *outcome(struct retries *retries, const struct tried_test *tried,
                                 bool forgive)
{
    struct test_case *last = &retries->tries.items[tried->last];

    if (tried->last_failure == UNKNOWN)
        return last;

    struct test_case *failure = &retries->tries.items[tried->last_failure];
    if (forgive && last->status == TEST_PASSED) {
        failure->status = TEST_PASSED;
        failure->seconds = last->seconds;
        failure->flaky = true;
    }
    return failure;
}

void retries_each(struct retries *retries, bool forgive,
                  void (*found)(void *context, struct test_case *test), void *context)
{
    if (retries->irregular) {
        VEC_EACH (test, &retries->tries)
            found(context, test);
        return;
    }
    VEC_EACH (tried, &retries->tests)
        found(context, outcome(retries, tried, forgive));
}

void retries_clear(struct retries *retries)
{
    VEC_EACH (test, &retries->tries)
        test_case_clear(test);
    free(retries->tries.items);
    free(retries->tests.items);
    keys_clear(&retries->keys);
    *retries = (struct retries){0};
}
