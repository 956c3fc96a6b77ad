/* The tests of one report whose writer lists each try as a test of its own.
 *
 * Equal names alone mean nothing: two tests may share one, and a repeated test must pass each
 * time. So the tries become one test only if the whole report has the form that retrying gives:
 * a test starts in round 0, is listed once in a round, and comes again only in the next round
 * after one that it did not pass. Otherwise every entry stays a test. */
#pragma once

#include "base/keys.h"
#include "result/result.h"

/* Places in `tries`. */
struct tried_test {
    long round; /* of its last try */
    size_t last;
    long last_failure; /* UNKNOWN for none */
};

/* All zeros is an empty one. */
struct retries {
    struct keys keys;
    VEC(struct test_case) tries;
    VEC(struct tried_test) tests; /* for each key */
    bool irregular;
};

/* Takes the content of `test`. `identity` is equal for the tries of one test. */
void retries_add(struct retries *retries, const char *identity, long round, struct test_case *test);
/* Calls `found` for each test. One that failed and then passed is flaky if `forgive`, else failed.
 */
void retries_each(struct retries *retries, bool forgive,
                  void (*found)(void *context, struct test_case *test), void *context);
void retries_clear(struct retries *retries);
