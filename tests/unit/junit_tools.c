/* Each tool's way of writing a report, from the file to the step's verdict. */
#include "unit.h"

#include <iconv.h>
#include <string.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "checks/checks.h"

#define FAILS "<failure message='no'/>"
#define CASE(name, content) "<testcase classname='c' name='" name "'>" content "</testcase>"
#define SUITE(name, content) "<testsuite name='" name "'>" content "</testsuite>"
#define SUITES(content) "<testsuites>" content "</testsuites>"
#define ID(id) "<properties><property name='dd_tags[test.id]' value='" id "'/></properties>"

static struct job_result job;
static char *reason;

/* Returns "TOTAL FAILED SKIPPED FLAKY". */
static const char *judge(const struct strv *files, const char *log, long exit_code)
{
    static char totals[100];
    AUTO_FREE char *workspace = unit_source("data/junit");
    const struct step step = {.name = "test", .junit = {(char *[]){"*.xml"}, 1}};
    const struct evidence evidence = {
        .log = log, .junit = *files, .variables = &(struct strmap){0}, .workspace = workspace};
    struct step_result outcome;

    job_result_clear(&job);
    shape_init(&step_result_shape, &outcome);
    outcome.exit_code = exit_code;
    replace(&reason, step_check(&step, &evidence, &outcome, &job, NULL));
    shape_clear(&step_result_shape, &outcome);
    snprintf(totals, sizeof(totals), "%ld %ld %ld %zu", job.tests.total, job.tests.failed,
             job.tests.skipped, job.flaky_tests.count);
    return totals;
}

static const char *judge_sample(const char *name, long exit_code)
{
    AUTO_FREE char *folder = unit_source("data");
    AUTO_FREE char *report = xasprintf("%s/%s.xml", folder, name);
    AUTO_FREE char *log = xasprintf("%s/%s.txt", folder, name);

    return judge(&(struct strv){(char *[]){report}, 1}, log, exit_code);
}

static const char *judge_bytes(const char *xml, size_t length)
{
    FILE *file = must(fopen("report.xml", "w"));

    assert_int_equal(fwrite(xml, 1, length, file), length);
    assert_int_equal(fclose(file), 0);
    return judge(&(struct strv){(char *[]){"report.xml"}, 1}, "log", 0);
}

static const char *judge_text(const char *xml)
{
    return judge_bytes(xml, strlen(xml));
}

static void assert_failure(const struct test_case *test, const char *file, long line,
                           const char *message)
{
    assert_string_equal(text_or(test->file, ""), file);
    assert_int_equal(test->line, line);
    assert_contains(test->message, message);
}

TEST(tests_that_never_started_did_not_run)
{
    assert_string_equal(judge_sample("fuzz/junit/gtest-never-started", 0), "1 0 1 0");
    assert_contains(reason, "no test ran");
    assert_string_equal(judge_sample("fuzz/junit/skip-attribute", 0), "1 0 1 0");
    assert_contains(reason, "no test ran");
    /* As meson passes GoogleTest's on; a test that took time; another tool's fixed date. */
    assert_string_equal(judge_text("<testsuite timestamp='1969-12-31T19:00:00.000'>"
                                   "<testcase name='a' status='run' time='0.'/>"
                                   "<testcase name='b' status='run' time='0.1'/>"
                                   "<testcase name='c' time='0'/></testsuite>"),
                        "3 0 1 0");
    assert_string_equal(judge_text(SUITE("TestReports.jl", CASE("a", "<skip/>"))), "1 0 1 0");
}

TEST(an_expected_failure_is_a_skip)
{
    assert_string_equal(judge_sample("fuzz/junit/expected-failure", 0), "2 0 1 0");
    assert_null(reason);
    assert_string_equal(judge_sample("junit/catch2-2", 1), "4 1 2 0");
    assert_string_equal(judge_sample("junit/catch2-3", 1), "5 1 3 0");
    assert_failure(&job.failed_tests.items[0], "catch2_test.cc", 11, "2 * 3 == 5");
    assert_string_equal(judge_sample("junit/boost", 201), "7 3 2 0");
    assert_contains(reason, "failed: worse, scales, device-setup-teardown");
    assert_failure(&job.failed_tests.items[1], "boost_test.cc", 14, "[2 * 3 != 5]");
}

TEST(without_the_tools_own_mark_no_failure_is_excused)
{
    assert_string_equal(judge_text(SUITE("s", CASE("a", "<skipped message='why'/>" FAILS))),
                        "1 1 0 0");
    assert_string_equal(judge_text(SUITE("s", CASE("a", "<failure type='WARN'/>"))), "1 1 0 0");
    assert_string_equal(
        judge_text(SUITE("s", "<testcase name='a' assertions='1'><failure>x</failure></testcase>"
                              "<testcase name='b' tests='1' skipped='1' errors='1'/>")),
        "2 2 0 0");
    /* Catch2 counts a [!shouldfail] test that passed only in its totals. */
    judge_text("<testsuite failures='1'>" CASE("mended", "") CASE(
        "known", "<skipped message='TEST_CASE tagged with !mayfail'/>" FAILS) "</testsuite>");
    assert_contains(reason, "its totals count failures");
}

TEST(a_pass_on_a_listed_retry_is_flaky)
{
    assert_string_equal(judge_sample("fuzz/junit/retried", 0), "1 0 0 1");
    assert_null(reason);
    assert_string_equal(job.notes.items[0],
                        "step 'test': 1 flaky test passed only on a retry: c.a");
    assert_string_equal(judge_sample("junit/reframe", 0), "4 0 1 1");
    assert_contains(job.flaky_tests.items[0].message, "pattern 'ok' not found");
    assert_string_equal(judge_sample("junit/retestitems", 0), "4 0 2 1");
    assert_null(reason);
    assert_failure(&job.flaky_tests.items[0], "", UNKNOWN,
                   "Test failed at test/kernels_test.jl:17");
    assert_string_equal(judge_text(SUITE("s", CASE("a", "<flakyFailure/>"))), "1 0 0 1");
}

TEST(a_retry_makes_up_for_nothing_unless_it_passed_and_the_step_did)
{
    assert_string_equal(judge_sample("fuzz/junit/retried", 1), "1 1 0 0");
    assert_string_equal(judge_sample("fuzz/junit/retried", UNKNOWN), "1 1 0 0");
    assert_string_equal(
        judge_text(SUITES(SUITE("run 0", CASE("a", FAILS)) SUITE("run 1", CASE("a", FAILS)))),
        "1 1 0 0");
    assert_string_equal(judge_text(SUITES(SUITE("run 0", CASE("a", FAILS))
                                              SUITE("run 1", CASE("a", "<skipped/>")))),
                        "1 1 0 0");
}

TEST(tests_of_one_name_are_no_tries)
{
    static const char *const reports[] = {
        SUITE("s", CASE("a", FAILS) CASE("a", "")),
        SUITES(SUITE("cuda", CASE("a", FAILS)) SUITE("cpu", CASE("a", ""))),
        SUITES(SUITE("rank 0", CASE("a", FAILS)) SUITE("rank 1", CASE("a", ""))),
        SUITE("run 0", CASE("a", FAILS) CASE("a", "")),
        SUITES(SUITE("run 0", CASE("a", FAILS)) SUITE("run 2", CASE("a", ""))),
        SUITES(SUITE("run 0", CASE("a", FAILS) CASE("a", FAILS)) SUITE("run 1", CASE("a", ""))),
        SUITES(SUITE("run 0", CASE("a", FAILS)) SUITE("run 1", CASE("a", "") CASE("new", ""))),
        SUITES(SUITE("run 0", CASE("a", FAILS))
                   SUITE("run 1", "<testcase classname='c' name='a' file='other.c'/>")),
        SUITE("s", CASE("a", ID("1") FAILS) CASE("a", ID("2"))),
        SUITE("s", CASE("a", ID("1") FAILS) CASE("b", ID("2")) CASE("a", ID("1"))),
        SUITES(SUITE("s", CASE("a", ID("1") FAILS)) SUITE("t", CASE("a", ID("1")))),
    };

    for (size_t i = 0; i < COUNT_OF(reports); i++) {
        judge_text(reports[i]);
        assert_contains(reason, "tests failed: c.a");
        assert_int_equal(job.flaky_tests.count, 0);
    }
    assert_string_equal(judge_sample("junit/reframe-reruns", 0), "4 1 0 0");

    unit_write("0.xml", SUITE("run 0", CASE("a", FAILS)));
    unit_write("1.xml", SUITE("run 1", CASE("a", "")));
    assert_string_equal(judge(&(struct strv){(char *[]){"0.xml", "1.xml"}, 2}, "log", 0),
                        "2 1 0 0");
}

TEST(reframes_skips_are_counted_from_its_output)
{
    AUTO_FREE char *report = unit_source("data/junit/reframe-skipped.xml");

    assert_string_equal(judge_sample("junit/reframe-skipped", 0), "1 0 1 0");
    assert_contains(reason, "no test ran");
    unit_write("log", "");
    assert_string_equal(judge(&(struct strv){(char *[]){report}, 1}, "log", 0), "1 0 0 0");
    assert_contains(job.notes.items[0], "ReFrame's totals are not in the output");
}

TEST(ctests_own_report_is_read)
{
    assert_string_equal(judge_sample("junit/ctest-3.20", 8), "12 8 3 0");

    const struct test_case *failed = job.failed_tests.items;
    assert_string_equal(failed[0].name, "fails");
    assert_string_equal(failed[0].message, "max error 0.5 < 1 & more");
    assert_string_equal(failed[1].message, "Unable to find executable");
    assert_string_equal(failed[2].message, "Timeout");
    assert_true(failed[2].seconds >= 0.1);
    assert_true(text_ends(failed[7].message, "300\ndiverged")); /* it is compressed */

    judge_text("<Site><Build/></Site>");
    assert_contains(reason, "not Test.xml");
    judge_text("<Site><Testing><TestList><Test>./a</Test></TestList></Testing></Site>");
    assert_contains(reason, "no test ran");
    assert_string_equal(judge_text("<Site><Testing><Test Status='new'/><Test Status='notrun'/>"
                                   "</Testing></Site>"),
                        "2 2 0 0");
}

static void assert_read_in(const char *declared, const char *encoding, const char *name)
{
    AUTO_FREE char *xml = xasprintf("<?xml version='1.0' encoding='%s'?><testsuite>"
                                    "<testcase name='%s'><error/></testcase></testsuite>",
                                    declared, name);
    char bytes[1000];
    char *from = xml;
    char *to = bytes;
    iconv_t encoder = iconv_open(encoding, "UTF-8");

    assert_int_equal(iconv(encoder, &from, &(size_t){strlen(xml)}, &to, &(size_t){sizeof(bytes)}),
                     0);
    iconv_close(encoder);
    assert_string_equal(judge_bytes(bytes, (size_t)(to - bytes)), "1 1 0 0");
    assert_string_equal(job.failed_tests.items[0].name, name);
}

TEST(the_declared_encoding_is_used)
{
    assert_string_equal(judge_sample("fuzz/junit/encoding-utf8", 0), "1 0 0 0");
    assert_null(reason);
    assert_read_in("utf8", "UTF-8", "é🚀");
    assert_read_in("ISO-8859-1", "ISO-8859-1", "é");
    assert_read_in("windows-1252", "CP1252", "€");
    assert_read_in("UTF-16", "UTF-16", "é🚀");
    assert_read_in("UTF-16BE", "UTF-16BE", "é🚀");
    assert_read_in("UTF-16LE", "UTF-16LE", "é🚀");
    judge_text("<?xml version='1.0' encoding='runes'?><testsuite/>");
    assert_contains(reason, "its encoding 'runes' is unknown");
}

TEST(bytes_that_xml_forbids_are_replaced_and_colours_removed)
{
    assert_string_equal(judge_sample("fuzz/junit/raw-escape", 0), "1 0 0 0");
    assert_null(reason);
    judge_text(SUITE("s", CASE("\033[1ma", "<failure>&#27;[31mb&#x1B;[0m \377\001\xef\xbf\xbe&#0;"
                                           "[NON-XML-CHAR-0x1B][1mc#x1B(B&#65;</failure>")));
    assert_string_equal(job.failed_tests.items[0].name, "c.a");
    assert_string_equal(job.failed_tests.items[0].message, "b �␁�␀cA");
    /* An unfinished sequence or character takes no markup with it. */
    assert_string_equal(judge_text(SUITE("s", CASE("a", "\033[" FAILS) CASE("b", "\xe2" FAILS))),
                        "2 2 0 0");
}

TEST(a_character_may_lie_across_two_reads)
{
    for (int blanks = 65536 - 90; blanks < 65536; blanks++) {
        AUTO_FREE char *xml = xasprintf(SUITE("s", "%*s" CASE("🚀&#27;[1m€", FAILS)), blanks, "");

        assert_string_equal(judge_text(xml), "1 1 0 0");
        assert_string_equal(job.failed_tests.items[0].name, "c.🚀€");
    }
}

TEST(a_file_with_a_hole_is_refused)
{
    AUTO_FREE char *xml = xasprintf(SUITE("s", CASE("a", "") "%4096s"), "");
    size_t length = strlen(xml);

    memset(strstr(xml, "  "), 0, 4096);
    judge_bytes(xml, length);
    assert_contains(reason, "a hole of NUL bytes");
}

UNIT_TESTS(junit_tools, cmocka_unit_test(tests_that_never_started_did_not_run),
           cmocka_unit_test(an_expected_failure_is_a_skip),
           cmocka_unit_test(without_the_tools_own_mark_no_failure_is_excused),
           cmocka_unit_test(a_pass_on_a_listed_retry_is_flaky),
           cmocka_unit_test(a_retry_makes_up_for_nothing_unless_it_passed_and_the_step_did),
           cmocka_unit_test(tests_of_one_name_are_no_tries),
           cmocka_unit_test(reframes_skips_are_counted_from_its_output),
           cmocka_unit_test(ctests_own_report_is_read),
           cmocka_unit_test(the_declared_encoding_is_used),
           cmocka_unit_test(bytes_that_xml_forbids_are_replaced_and_colours_removed),
           cmocka_unit_test(a_character_may_lie_across_two_reads),
           cmocka_unit_test(a_file_with_a_hole_is_refused))
