/* JUnit XML has no standard, so each rule here names the tool that needs it. A rule that turns a
 * failure into something else asks for that tool's own marks. */
#include "checks/junit.h"

#include <string.h>

#include "base/text.h"
#include "checks/ctest_xml.h"
#include "checks/number.h"
#include "checks/retries.h"

/* Of the innermost <testsuite>. */
struct junit_suite {
    char *name;
    long round; /* N of "ReFrame run N", or UNKNOWN */
    bool at_epoch;
    bool reframe;
    bool doctest;
    char *last_id; /* of the test before, and how often it has been tried again */
    long last_round;
};

/* Of the open <testcase>. */
struct junit_case {
    long depth;     /* 0 outside a test */
    char *identity; /* its class, name and file, uncut, with a byte between that XML lacks */
    char *id;       /* ReTestItems' own, which is unique but for tries */
    bool ctest_not_run;
    bool catch2_may_fail;
    bool boost_may_fail;
};

struct parse {
    struct junit_reader *reader;
    struct test_draft draft;
    struct retries retries;
    long tests;
    bool failure_seen;
    bool failure_declared;
    bool only_lists; /* of --gtest_list_tests, which runs nothing */
    bool is_ctest_xml;
    struct ctest_xml ctest_xml;
    struct junit_suite suite;
    struct junit_case testcase;
    long text_depth; /* of the element whose text goes to `text`, or 0 */
    struct buf *text;
};

static bool is_one_of(const char *word, const char *a, const char *b)
{
    return strcmp(word, a) == 0 || strcmp(word, b) == 0;
}

static long count_of(const struct xml_tag *tag, const char *attribute)
{
    return text_count(xml_attribute(tag, attribute));
}

static bool counts_failures(const struct xml_tag *tag)
{
    return count_of(tag, "failures") > 0 || count_of(tag, "errors") > 0;
}

/* In any time zone. */
static bool is_epoch(const char *time)
{
    return text_starts(time, "1970-01-01T") || text_starts(time, "1969-12-31T");
}

static long round_of(const char *suite)
{
    if (text_starts(suite, "ReFrame "))
        suite += strlen("ReFrame ");
    return text_starts(suite, "run ") ? text_count(suite + strlen("run ")) : UNKNOWN;
}

static void junit_suite_clear(struct junit_suite *suite)
{
    free(suite->name);
    free(suite->last_id);
}

static void junit_case_clear(struct junit_case *testcase)
{
    free(testcase->identity);
    free(testcase->id);
    *testcase = (struct junit_case){0};
}

static void begin_suite(struct parse *parse, const struct xml_tag *tag)
{
    const char *name = xml_attribute(tag, "name");

    junit_suite_clear(&parse->suite);
    parse->suite = (struct junit_suite){
        .name = text_line(name, TEST_NAME_MAX),
        .round = round_of(name),
        .at_epoch = is_epoch(xml_attribute(tag, "timestamp")),
        .reframe = xml_attribute_is(tag, "package", "reframe"),
        .doctest = *xml_attribute(tag, "doctest_version") != '\0',
    };
    parse->reader->saw_reframe |= parse->suite.reframe;
    parse->failure_declared |= counts_failures(tag);
    if (tag->depth == 1)
        parse->only_lists = strcmp(name, "AllTests") == 0 && !*xml_attribute(tag, "failures");
}

static char *test_name(const struct parse *parse, const char *class, const char *name)
{
    if (!*class || !*name || strcmp(class, name) == 0)
        return text_line(text_or(name, text_or(class, parse->suite.name)), TEST_NAME_MAX);

    AUTO_FREE char *joined = xasprintf("%.*s.%.*s", TEST_NAME_MAX, class, TEST_NAME_MAX, name);
    return text_line(joined, TEST_NAME_MAX);
}

static bool never_started(const struct junit_suite *suite, const struct xml_tag *tag)
{
    const char *started = xml_attribute(tag, "timestamp");

    if (number_parse(xml_attribute(tag, "time")) != 0)
        return false;
    if (suite->reframe)
        return true;
    /* After a skip in its global set-up, GoogleTest says "run" of tests that it never started.
     * meson takes the time stamp off those that it passes on, but not off their suite. */
    return xml_attribute_is(tag, "status", "run") &&
           (*started ? is_epoch(started) : suite->at_epoch);
}

static enum test_status declared_status(const struct xml_tag *tag)
{
    const char *status = xml_attribute(tag, "status");
    long assertions = count_of(tag, "tests"); /* ReTestItems counts them for each test */

    if (is_one_of(status, "fail", "failed") || counts_failures(tag))
        return TEST_FAILED;
    if (is_one_of(status, "notrun", "disabled") || strcmp(status, "skipped") == 0 ||
        is_one_of(xml_attribute(tag, "result"), "skipped", "suppressed") ||
        (assertions > 0 && count_of(tag, "skipped") >= assertions))
        return TEST_SKIPPED;
    return TEST_PASSED;
}

static void begin_test(struct parse *parse, const struct xml_tag *tag)
{
    struct test_case *test = &parse->draft.test;
    const char *name = xml_attribute(tag, "name");
    const char *class = xml_attribute(tag, "classname");
    const char *file = xml_attribute(tag, "file");

    parse->testcase = (struct junit_case){
        .depth = tag->depth,
        .identity = xasprintf("%s\1%s\1%s", class, name, file),
        .ctest_not_run = xml_attribute_is(tag, "status", "notrun") && strcmp(name, class) == 0,
        /* Boost.Test lists fixtures too, and does not say whether they have failed. */
        .boost_may_fail = count_of(tag, "assertions") > 0 && !text_ends(name, "-setup-teardown"),
    };
    test->name = test_name(parse, class, name);
    test->seconds = number_parse(xml_attribute(tag, "time"));
    test->file = *file ? text_line(file, TEST_NAME_MAX) : NULL;
    test->line = count_of(tag, "line");
    test->status = declared_status(tag);
    if (test->status == TEST_PASSED && never_started(&parse->suite, tag))
        test_draft_set_status(&parse->draft, TEST_SKIPPED, "it never started");
}

static void collect_text(struct parse *parse, const struct xml_tag *tag, struct buf *text)
{
    if (text->length)
        test_draft_append(&parse->draft, text, "\n", 1);
    parse->text = text;
    parse->text_depth = tag->depth;
}

static void begin_failure(struct parse *parse, const struct xml_tag *tag)
{
    const char *message = xml_attribute(tag, "message");

    if (parse->testcase.catch2_may_fail)
        return;
    /* doctest lists a warning as a failure, also in its totals. */
    if (parse->suite.doctest && text_starts(xml_attribute(tag, "type"), "WARN")) {
        parse->failure_seen = true;
        return;
    }
    parse->testcase.boost_may_fail &= xml_tag_is(tag, "failure") &&
                                      xml_attribute_is(tag, "type", "assertion error") &&
                                      strcmp(message, "failure") == 0;
    /* Those words are all that ctest and Boost.Test say here; the text says more. */
    test_draft_set_status(&parse->draft, TEST_FAILED,
                          is_one_of(message, "Failed", "failure") ? "" : message);
    collect_text(parse, tag, &parse->draft.details);
}

static void begin_skip(struct parse *parse, const struct xml_tag *tag)
{
    const char *message = xml_attribute(tag, "message");
    /* ctest writes "skipped" also for a test that it could not start and counts as failed. */
    bool broken = parse->testcase.ctest_not_run && *message && !ctest_is_skip(message);

    /* Also of [!shouldfail]. The failures that follow are the expected ones. */
    parse->testcase.catch2_may_fail = strcmp(message, "TEST_CASE tagged with !mayfail") == 0;
    test_draft_set_status(&parse->draft, broken ? TEST_FAILED : TEST_SKIPPED, message);
}

static void begin_part(struct parse *parse, const struct xml_tag *tag)
{
    if (is_one_of(tag->name, "failure", "error")) {
        begin_failure(parse, tag);
    } else if (is_one_of(tag->name, "skipped", "skip")) { /* the second is TestReports.jl's */
        begin_skip(parse, tag);
    } else if (is_one_of(tag->name, "system-out", "system-err")) {
        /* That is where Boost.Test says that a test had more failures than it expected. */
        parse->testcase.boost_may_fail &= !xml_tag_is(tag, "system-err");
        collect_text(parse, tag, &parse->draft.output);
    } else if (is_one_of(tag->name, "flakyFailure", "flakyError")) { /* Surefire's */
        parse->draft.test.flaky = true;
    } else if (xml_tag_is(tag, "property") && xml_attribute_is(tag, "name", "dd_tags[test.id]")) {
        replace(&parse->testcase.id, xstrdup(xml_attribute(tag, "value")));
    }
}

static int on_start(void *context, const struct xml_tag *tag, struct error *err)
{
    struct parse *parse = context;

    parse->is_ctest_xml |= tag->depth == 1 && xml_tag_is(tag, "Site");
    if (parse->is_ctest_xml) {
        ctest_xml_start(&parse->ctest_xml, &parse->draft, tag);
    } else if (parse->testcase.depth) {
        begin_part(parse, tag);
    } else if (is_one_of(tag->name, "testsuites", "testsuite")) {
        begin_suite(parse, tag);
    } else if (tag->depth == 1) {
        return fail(err, "it is not a JUnit file: it starts with <%.60s>, not <testsuite>",
                    tag->name);
    } else if (xml_tag_is(tag, "testcase")) {
        if (!parse->only_lists || *xml_attribute(tag, "classname") || !*xml_attribute(tag, "line"))
            begin_test(parse, tag);
    } else if (is_one_of(tag->name, "failure", "error")) {
        /* The suite itself failed, which counts as a test of that name. */
        begin_test(parse, &(struct xml_tag){"testcase", (const char *[]){NULL}, tag->depth});
        begin_part(parse, tag);
    }
    return 0;
}

/* ReFrame has a suite for each round. ReTestItems lists a test's tries in a row, under its id. */
static void hand_over(struct parse *parse)
{
    struct junit_suite *suite = &parse->suite;
    const struct junit_case *testcase = &parse->testcase;
    struct test_case *test = &parse->draft.test;

    if (testcase->id) {
        AUTO_FREE char *identity = xasprintf("%s\1%s", testcase->id, testcase->identity);

        suite->last_round = text_same(suite->last_id, identity) ? suite->last_round + 1 : 0;
        retries_add(&parse->retries, identity, suite->last_round, test);
        replace(&suite->last_id, STEAL(identity));
    } else if (suite->round != UNKNOWN) {
        parse->reader->reframe_skips +=
            suite->reframe && !suite->round && test->status == TEST_SKIPPED;
        retries_add(&parse->retries, testcase->identity, suite->round, test);
    } else {
        parse->reader->found(parse->reader->context, test);
    }
}

static int end_test(struct parse *parse, struct error *err)
{
    struct test_case *test = &parse->draft.test;

    if (++parse->tests > JUNIT_TESTS_MAX)
        return fail(err, "it has more than %d tests", JUNIT_TESTS_MAX);
    if (test->status == TEST_FAILED && parse->testcase.boost_may_fail &&
        parse->draft.details.length) {
        test->status = TEST_SKIPPED;
        test_draft_set_status(&parse->draft, TEST_SKIPPED, "it failed as expected");
    }
    test->flaky &= test->status == TEST_PASSED;
    parse->failure_seen |= test->status == TEST_FAILED;
    test_draft_finish(&parse->draft, parse->reader->workspace, parse->reader->secrets);
    hand_over(parse);
    test_draft_clear(&parse->draft);
    junit_case_clear(&parse->testcase);
    return 0;
}

static int on_end(void *context, long depth, struct error *err)
{
    struct parse *parse = context;

    if (parse->is_ctest_xml)
        return ctest_xml_end(&parse->ctest_xml, &parse->draft, depth) ? end_test(parse, err) : 0;
    if (depth == parse->text_depth)
        parse->text_depth = 0;
    return depth == parse->testcase.depth ? end_test(parse, err) : 0;
}

static void on_text(void *context, const char *bytes, size_t length)
{
    struct parse *parse = context;

    if (parse->is_ctest_xml)
        ctest_xml_text(&parse->ctest_xml, &parse->draft, bytes, length);
    else if (parse->text_depth)
        test_draft_append(&parse->draft, parse->text, bytes, length);
}

static void parse_clear(struct parse *parse)
{
    test_draft_clear(&parse->draft);
    retries_clear(&parse->retries);
    ctest_xml_clear(&parse->ctest_xml);
    junit_suite_clear(&parse->suite);
    junit_case_clear(&parse->testcase);
}

int junit_read(struct junit_reader *reader, int fd, struct error *err)
{
    static const struct xml_handlers handlers = {on_start, on_end, on_text};
    AUTO(parse) struct parse parse = {.reader = reader, .suite.round = UNKNOWN};
    int status = xml_read(fd, &handlers, &parse, err);

    retries_each(&parse.retries, reader->exited_0, reader->found, reader->context);
    if (status < 0)
        return -1;
    if (parse.is_ctest_xml && !parse.ctest_xml.has_testing)
        return fail(err, "it is one of CTest's files, but not Test.xml");
    if (parse.failure_declared && !parse.failure_seen)
        return fail(err, "its totals count failures, but it names no test that failed");
    return 0;
}
