/* All unit tests are one program. Each file ends with UNIT_TESTS(name, cmocka_unit_test(...), ...),
 * and `run-unit NAME` runs that group alone. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The name is ours; cmocka's fail_msg() would expand to it. */
#undef fail
#undef fail_msg
#define fail_msg(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__))

#include "base/error.h"

#define TEST(name) static void name(void **state __attribute__((unused)))

#define UNIT_TESTS(name, ...)                                                                      \
    static int run_group(void)                                                                     \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests_name(#name, tests, NULL, NULL);                              \
    }                                                                                              \
    __attribute__((constructor)) static void register_group(void)                                  \
    {                                                                                              \
        unit_register(#name, run_group);                                                           \
    }

void unit_register(const char *name, int (*run)(void));

#define assert_contains(text, part) unit_assert_contains(text, part, __FILE__, __LINE__)
void unit_assert_contains(const char *text, const char *part, const char *file, int line);

/* Each group starts in an empty folder of its own, which is removed afterwards. This writes a file
 * there, making the folders on its way. */
void unit_write(const char *path, const char *text);
/* Makes the file that many seconds old. */
void unit_backdate(const char *path, long seconds);
/* The path of a file below tests/ in the sources. */
char *unit_source(const char *name);
/* A number below `bound` from a repeatable sequence, whose state is *seed. */
unsigned unit_random(uint64_t *seed, unsigned bound);
