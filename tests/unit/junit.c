#include "unit.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "checks/failure.h"
#include "checks/junit.h"
#include "checks/xml.h"

struct reading {
    VEC(struct test_case) tests;
    struct buf outcomes; /* a letter for each test: passed, failed, skipped */
    struct error err;
    int status;
};

static void reading_clear(struct reading *reading)
{
    VEC_EACH (test, &reading->tests)
        test_case_clear(test);
    free(reading->tests.items);
    buf_clear(&reading->outcomes);
    *reading = (struct reading){0};
}

static void keep(void *context, struct test_case *test)
{
    struct reading *reading = context;

    shape_copy(&test_case_shape, VEC_PUSH(&reading->tests), test);
    buf_putc(&reading->outcomes, "pfs"[test->status]);
}

static void read_path(struct reading *reading, const char *path, const char *workspace)
{
    AUTO_CLOSE int fd = file_open_untrusted(path);

    assert_true(fd >= 0);
    reading_clear(reading);
    reading->status =
        junit_read(&(struct junit_reader){workspace, keep, reading}, fd, &reading->err);
}

static void read_sample(struct reading *reading, const char *name)
{
    AUTO_FREE char *folder = unit_source("data/junit");
    AUTO_FREE char *path = path_join(folder, name);

    read_path(reading, path, folder);
    assert_int_equal(reading->status, 0);
}

static void read_text(struct reading *reading, const char *xml)
{
    AUTO_FREE char *workspace = path_absolute("work");

    unit_write("report.xml", xml);
    read_path(reading, "report.xml", workspace);
}

static void assert_refused(const char *xml, const char *why)
{
    AUTO(reading) struct reading reading = {0};

    read_text(&reading, xml);
    assert_int_equal(reading.status, -1);
    assert_contains(reading.err.text, why);
}

static void assert_place(const struct test_case *test, const char *file, long line)
{
    assert_string_equal(text_or(test->file, ""), file);
    assert_int_equal(test->line, line);
}

static void repeat(struct buf *out, const char *text, size_t times)
{
    while (times--)
        buf_puts(out, text);
}

TEST(a_test_that_ctest_could_not_start_has_failed)
{
    AUTO(reading) struct reading reading = {0};

    read_sample(&reading, "ctest.xml");
    assert_string_equal(buf_text(&reading.outcomes), "pfsssffffff");
    assert_string_equal(reading.tests.items[1].name, "fails");
    assert_string_equal(reading.tests.items[1].message, "max error 0.5 < 1 & more");
    assert_string_equal(reading.tests.items[5].message, "Unable to find executable");
    assert_contains(reading.tests.items[5].output, "./not-built");
    assert_true(reading.tests.items[6].seconds >= 0.1);
}

TEST(googletest_gives_the_line_of_the_first_assertion)
{
    AUTO(reading) struct reading reading = {0};

    read_sample(&reading, "gtest.xml");
    assert_string_equal(buf_text(&reading.outcomes), "pfss");

    const struct test_case *test = &reading.tests.items[1];
    assert_string_equal(test->name, "Saxpy.Scales");
    assert_true(text_starts(test->message, "Expected equality of these values:"));
    assert_contains(test->output, "Expected: true");
    assert_place(test, "saxpy_test.cc", 10);
}

TEST(pytest_errors_are_failures_and_expected_failures_are_skips)
{
    AUTO(reading) struct reading reading = {0};

    read_sample(&reading, "pytest.xml");
    assert_string_equal(buf_text(&reading.outcomes), "pfssf");
    assert_string_equal(reading.tests.items[1].name, "test_kernels.test_scales");
    assert_string_equal(reading.tests.items[1].message, "assert (2 + 3) == 6");
    assert_place(&reading.tests.items[1], "test_kernels.py", 9);
    assert_contains(reading.tests.items[4].message, "no device");
    assert_place(&reading.tests.items[4], "test_kernels.py", 24);
}

TEST(only_a_file_of_the_workspace_is_taken_for_a_place)
{
    AUTO(reading) struct reading reading = {0};
    AUTO_FREE char *work = path_absolute("work");
    AUTO_FREE char *xml = xasprintf(
        "<testsuite><testcase name='a'><failure>example.org:80\n"
        "%s/../outside.c:3: Failure\n%s/my src/k.cu:7: Failure\nwrong sum</failure></testcase>"
        "<testcase name='b'><failure>gone.py:4: AssertionError</failure></testcase>"
        "<testcase name='c' file='%s/t.cc' line='5'><failure message='no'/></testcase></testsuite>",
        work, work, work);

    unit_write("outside.c", "");
    unit_write("work/my src/k.cu", "");
    read_text(&reading, xml);
    assert_place(&reading.tests.items[0], "my src/k.cu", 7);
    assert_string_equal(reading.tests.items[0].message, "Failure\nwrong sum");
    assert_place(&reading.tests.items[1], "", UNKNOWN);
    assert_place(&reading.tests.items[2], "t.cc", 5);
}

TEST(suites_nest_and_may_fail_themselves)
{
    AUTO(reading) struct reading reading = {0};

    read_text(&reading, "\xef\xbb\xbf<!DOCTYPE testsuites>\r\n<testsuites><testsuite name='outer'>"
                        "<testsuite><testcase name='a'><flakyFailure/></testcase></testsuite>"
                        "<testcase name='b'><error message='x'/><skipped message='y'/></testcase>"
                        "</testsuite><testsuite name='io'><error message='no disk'/></testsuite>"
                        "</testsuites>");
    assert_int_equal(reading.status, 0);
    assert_string_equal(buf_text(&reading.outcomes), "pff");
    assert_string_equal(reading.tests.items[1].message, "x");
    assert_string_equal(reading.tests.items[2].name, "io");
}

TEST(a_file_cut_anywhere_is_refused)
{
    static const char whole[] = "<testsuite><testcase name='\xc3\xa9'><system-out><![CDATA[x]]>"
                                "&lt;</system-out></testcase></testsuite>";

    for (size_t length = 0; length < strlen(whole); length++) {
        AUTO_FREE char *part = xstrndup(whole, length);

        assert_refused(part, "cut short");
    }
}

TEST(what_is_no_report_is_refused)
{
    assert_refused("<html><testcase name='a'/></html>", "starts with <html>");
    assert_refused("100% tests passed\n", "line 1:");
    assert_refused("<testsuite/>\n<testsuite/>", "line 2:");
    assert_refused("<testsuite failures='1'><testcase name='a'/></testsuite>", "count failures");
}

TEST(entities_are_never_expanded)
{
    assert_refused("<!DOCTYPE t [<!ENTITY a 'aaaaaaaa'><!ENTITY b '&a;&a;&a;&a;&a;&a;&a;&a;'>"
                   "<!ENTITY c '&b;&b;&b;&b;&b;&b;&b;&b;'>]><testsuite name='&c;'/>",
                   "DOCTYPE");
    assert_refused("<!DOCTYPE t [<!ENTITY x SYSTEM 'outside.c'>]><testsuite>&x;</testsuite>",
                   "DOCTYPE");
}

TEST(long_output_keeps_its_end)
{
    AUTO(reading) struct reading reading = {0};
    AUTO(buf) struct buf xml = {0};

    buf_puts(&xml, "<testsuite><testcase name='a'><failure message='Failed'/><system-out>");
    repeat(&xml, "it\xc3\xa9ration\n", 100000);
    buf_puts(&xml, "diverged</system-out></testcase></testsuite>");
    read_text(&reading, xml.data);
    assert_in_range(strlen(reading.tests.items[0].output), 4000, FAILURE_OUTPUT_MAX);
    assert_true(text_starts(reading.tests.items[0].output, "it\xc3\xa9ration\n"));
    assert_true(text_ends(reading.tests.items[0].message, "\ndiverged"));
}

TEST(files_past_the_limits_are_refused)
{
    AUTO(reading) struct reading reading = {0};
    AUTO(buf) struct buf xml = {0};

    buf_puts(&xml, "<testsuite>");
    repeat(&xml, "<a>", 400000);
    assert_refused(xml.data, "too long or too deep");

    assert_int_equal(truncate("report.xml", XML_FILE_MAX + 1L), 0);
    read_path(&reading, "report.xml", NULL);
    assert_contains(reading.err.text, "larger than 256 MiB");

    /* What a refused file took is given back. */
    read_sample(&reading, "ctest.xml");
}

UNIT_TESTS(junit, cmocka_unit_test(a_test_that_ctest_could_not_start_has_failed),
           cmocka_unit_test(googletest_gives_the_line_of_the_first_assertion),
           cmocka_unit_test(pytest_errors_are_failures_and_expected_failures_are_skips),
           cmocka_unit_test(only_a_file_of_the_workspace_is_taken_for_a_place),
           cmocka_unit_test(suites_nest_and_may_fail_themselves),
           cmocka_unit_test(a_file_cut_anywhere_is_refused),
           cmocka_unit_test(what_is_no_report_is_refused),
           cmocka_unit_test(entities_are_never_expanded),
           cmocka_unit_test(long_output_keeps_its_end),
           cmocka_unit_test(files_past_the_limits_are_refused))
