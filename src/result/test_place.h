/* Where a failed test is in the repository, for annotations. */
#pragma once

#include "result/result.h"

/* The path of its file from the repository's top. NULL unless the file lies in the workspace and
 * the line is known. */
char *test_place_path(const struct result *result, const struct test_case *test);
