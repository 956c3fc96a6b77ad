/* What to show of a failed test: its message, its output, and its place in the sources. */
#pragma once

#include "result/result.h"

enum {
    FAILURE_MESSAGE_MAX = 1024,
    FAILURE_OUTPUT_MAX = 4096
};

/* The line of a test's output that says why it failed, which also sets `cause`; or NULL. */
const char *failure_find_cause(struct cause *cause, const char *output, const char *workspace);
/* Fills the test's output, and its message if it has none, from the text of its failures and from
 * what it printed. Sets its file and line if one of those names a line of a file in `workspace`,
 * which may be NULL. */
void failure_describe(struct test_case *test, const char *details, const char *output,
                      const char *workspace);
/* Makes the test's file relative to the workspace, if it lies inside. */
void failure_relative_file(struct test_case *test, const char *workspace);
