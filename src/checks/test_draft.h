/* The test that a reader of reports is in the middle of. */
#pragma once

#include "base/secrets.h"
#include "result/result.h"

enum {
    TEST_NAME_MAX = 1024
};

/* All zeros is an empty one. */
struct test_draft {
    struct test_case test;
    struct buf details; /* the text of its failures */
    struct buf output;  /* what it printed */
    bool output_has_cause;
};

/* A failure outranks a skip, and the first message of a kind stays. `message` may be "". */
void test_draft_set_status(struct test_draft *draft, enum test_status status, const char *message);
/* Adds to its `details` or `output`, which keep only their ends, or the part that says why it
 * failed. */
void test_draft_append(struct test_draft *draft, struct buf *text, const char *bytes,
                       size_t length);
/* Completes `test`: no terminal escapes, and a failure's message, output and place. */
void test_draft_finish(struct test_draft *draft, const char *workspace,
                       const struct secrets *secrets);
void test_draft_clear(struct test_draft *draft);
