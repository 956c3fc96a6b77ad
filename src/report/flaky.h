/* Tests that failed in one run and passed in another, in the same job on one commit, and those
 * that passed on a retry within a run.
 *
 * The history names only the tests that failed. A test counts as passed in a run that does not name
 * it, names all its failures, and whose step ran and skipped as many tests as where it failed. */
#pragma once

#include "base/keys.h"
#include "result/job_key.h"

struct flaky_test {
    char *name;
    struct job_key key; /* its keys stand among ours */
    char *commit;
    char *step;
    char *message; /* of the failure in `failed_run` */
    long failures;
    long passes;
    char *failed_run; /* the first of each kind that was seen */
    char *passed_run;
    struct test_totals totals; /* of its step in `failed_run`; not stored */
};

struct flaky_tests {
    struct flaky_test *items;
    size_t count;
};

/* All zeros is an empty one. */
struct flaky_search {
    struct keys jobs;
    VEC(struct flaky_tests) candidates; /* for each of `jobs` */
};

extern const struct shape flaky_test_shape;

/* Hand every result to the first, and then every result to the second. */
void flaky_note_failures(struct flaky_search *search, const struct result *result);
void flaky_note_passes(struct flaky_search *search, const struct result *result);
/* Appends what was found. */
void flaky_collect(const struct flaky_search *search, struct flaky_tests *found);
void flaky_search_clear(struct flaky_search *search);
