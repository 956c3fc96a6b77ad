/* A report of tests, read as a stream: JUnit XML as test tools write it, or CTest's Test.xml. */
#pragma once

#include "base/secrets.h"
#include "result/result.h"

enum {
    JUNIT_TESTS_MAX = 1000 * 1000
};

struct junit_reader {
    const char *workspace; /* where to look for the files that failures name; may be NULL */
    /* Called once for each test. It may change the test, but not keep it. */
    void (*found)(void *context, struct test_case *test);
    void *context;
    bool exited_0; /* the step did; only then does a pass make up for an earlier try */
    const struct secrets *secrets; /* masked in each test's texts; may be NULL */

    /* Added to by each file. ReFrame's reports show a skip only if the test never started. */
    bool saw_reframe;
    long reframe_skips; /* those in a first round, whatever came of the test later */
};

/* When this fails, the tests before the fault have been reported. */
int junit_read(struct junit_reader *reader, int fd, struct error *err);
