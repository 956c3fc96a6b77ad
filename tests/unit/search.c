#include "unit.h"

#include <fcntl.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "checks/number.h"
#include "checks/search.h"

static void keep(void *context, const struct match *match)
{
    buf_printf(context, "<%s>", match->value);
}

static void assert_finds(const char *pattern, const char *bytes, size_t length, const char *values)
{
    AUTO(searches) struct searches searches = {0};
    AUTO(buf) struct buf found = {0};
    AUTO_CLOSE int fd = open("log", O_WRONLY | O_CREAT | O_TRUNC, 0600);

    assert_int_equal(fd_write(fd, bytes, length), 0);
    assert_int_equal(searches_add(&searches, pattern, keep, &found, NULL), 0);
    assert_int_equal(searches_run(&searches, "log", 0, NULL), 0);
    assert_string_equal(buf_text(&found), values);
}

#define FINDS(pattern, literal, values) assert_finds(pattern, literal, sizeof(literal) - 1, values)

TEST(every_match_on_a_line_counts)
{
    FINDS("d=([0-9]+)", "d=1 d=22\nnone\nd=3", "<1><22><3>");
    FINDS("^d=([0-9])", "d=1d=2\n", "<1>");
    FINDS("CPU", "on the CPU\n", "<CPU>");
    FINDS("(.*)", "a\n\nb\n", "<a><><b>");
    FINDS("a(b)?", "a\n", "<>");
}

TEST(terminals_and_windows_change_nothing)
{
    FINDS("^d=([^ ]*)$", "d=1\r\nd=2\rd=3\r\r\n", "<1><2><3>");
    FINDS("^$", "a\r\nb\r\n", "");
    FINDS("^d=([^ ]*)$", "\033[1;32md=\033[0m1\033(B\033[m\033[K\r\n\033[\nd=2\n", "<1><2>");
    FINDS("d=([^ ]+)", "\0\0d=1\0002 \xff d=3\n", "<1><3>");
}

TEST(a_long_line_gives_what_a_short_one_would)
{
    uint64_t seed = 1;

    for (int round = 0; round < 20; round++) {
        AUTO(buf) struct buf line = {0};
        AUTO(buf) struct buf expected = {0};

        while (line.length < 4 * LOG_WINDOW) {
            unsigned value = unit_random(&seed, 1000000000);

            buf_printf(&line, "v%u%*s", value, round % 2 ? unit_random(&seed, 3000) : 0, "");
            buf_printf(&expected, "<%u>", value);
        }
        assert_finds("v([0-9]+)", line.data, line.length, expected.data);
        assert_finds("([0-9]+)", line.data, line.length, expected.data);
    }
}

TEST(anchors_match_only_at_the_ends_of_a_long_line)
{
    for (int length = LOG_WINDOW - 3; length < 3 * LOG_WINDOW; length += length % 4 ? 1 : 14333) {
        AUTO_FREE char *line = xasprintf("1%0*d2\n", length, 0);

        assert_finds("^([0-9])", line, strlen(line), "<1>");
        assert_finds("([0-9])$", line, strlen(line), "<2>");
        assert_finds("(^1|2$)", line, strlen(line), "<1><2>");
    }
}

TEST(numbers_are_read_as_c_and_fortran_write_them)
{
    static const struct {
        const char *text;
        double value;
    } numbers[] = {
        {"0", 0},
        {"-12", -12},
        {" +.5\t", .5},
        {"5.", 5},
        {"1e3", 1e3},
        {"1.4946658999974716E-002", 1.4946658999974716e-2},
        {"1.0D-3", 1e-3},
        {"2.5d+01", 25},
        {"1.0Q0", 1},
        {"1.0-100", 1e-100},
        {"0.5+101", .5e101},
    };
    static const char *const others[] = {
        "",    " ",    "*******", "NaN",   "-nan",  "Infinity", "inf",  "1e999", "0x10", "1,5",
        "1 2", "1.0e", "1.0D+",   "1-100", "1.0-5", "1.5-",     "12ms", "1.2.3", ".",    "--1",
    };

    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        if (number_parse(numbers[i].text) != numbers[i].value)
            fail_msg("misread '%s'", numbers[i].text);
    for (size_t i = 0; i < COUNT_OF(others); i++)
        if (!isnan(number_parse(others[i])))
            fail_msg("took '%s' for a number", others[i]);
    assert_true(number_parse("1.0-4000") > 0);
}

UNIT_TESTS(search, cmocka_unit_test(every_match_on_a_line_counts),
           cmocka_unit_test(terminals_and_windows_change_nothing),
           cmocka_unit_test(a_long_line_gives_what_a_short_one_would),
           cmocka_unit_test(anchors_match_only_at_the_ends_of_a_long_line),
           cmocka_unit_test(numbers_are_read_as_c_and_fortran_write_them))
