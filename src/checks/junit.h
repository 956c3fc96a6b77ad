/* JUnit XML as ctest, GoogleTest, pytest and their like write it, read as a stream. */
#pragma once

#include "result/result.h"

enum {
    JUNIT_FILE_MAX = 256 * 1024 * 1024,
    JUNIT_TESTS_MAX = 1000 * 1000,
    /* For expat, which holds a whole tag, the open elements and every different name. */
    JUNIT_MEMORY_MAX = 32 * 1024 * 1024,
};

struct junit_reader {
    const char *workspace; /* where to look for the files that failures name; may be NULL */
    /* Called for each test, in the file's order. It may change the test, but not keep it. */
    void (*found)(void *context, struct test_case *test);
    void *context;
};

/* When this fails, the tests before the fault have been reported. */
int junit_read(const struct junit_reader *reader, int fd, struct error *err);
