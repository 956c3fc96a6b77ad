#include "checks/junit.h"

#include <errno.h>
#include <expat.h>
#include <malloc.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/buf.h"
#include "base/text.h"
#include "checks/failure.h"
#include "checks/number.h"

#if XML_MAJOR_VERSION == 2 && XML_MINOR_VERSION < 9
#define XML_GetCurrentLineNumber64 XML_GetCurrentLineNumber
#endif

enum {
    CHUNK = 256 * 1024,
    NAME_KEPT = 1024,
    TEXT_KEPT = 32 * 1024
};

struct parse {
    const struct junit_reader *reader;
    XML_Parser parser;
    struct error *err;
    bool refused;
    long depth;
    char *suite;
    long tests;
    bool failure_seen;
    bool failure_declared;

    long test_depth; /* 0 outside a test */
    long text_depth; /* of the element whose text goes to `text`, or 0 */
    bool ctest_not_run;
    struct test_case test;
    struct buf details;
    struct buf output;
    struct buf *text;
};

/* Expat's allocator takes no context. */
static _Thread_local size_t memory_used;

static void *limited_realloc(void *old, size_t size)
{
    size_t others = memory_used - malloc_usable_size(old);

    if (size > JUNIT_MEMORY_MAX || others + size > JUNIT_MEMORY_MAX)
        return NULL;

    void *block = xrealloc(old, size ? size : 1);
    memory_used = others + malloc_usable_size(block);
    return block;
}

static void *limited_malloc(size_t size)
{
    return limited_realloc(NULL, size);
}

static void limited_free(void *block)
{
    memory_used -= malloc_usable_size(block);
    free(block);
}

/* After fail(). Expat may still call a handler or two. */
static void refuse(struct parse *parse)
{
    parse->refused = true;
    XML_StopParser(parse->parser, XML_FALSE);
}

/* "" where it is missing. */
static const char *attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (strcmp(*attributes, name) == 0)
            return attributes[1];
    return "";
}

static bool is_one_of(const char *word, const char *a, const char *b)
{
    return strcmp(word, a) == 0 || strcmp(word, b) == 0;
}

static char *test_name(const struct parse *parse, const char *class, const char *name)
{
    if (!*class || !*name || strcmp(class, name) == 0)
        return text_line(text_or(name, text_or(class, text_or(parse->suite, "(unnamed)"))),
                         NAME_KEPT);

    AUTO_FREE char *joined = xasprintf("%.*s.%.*s", NAME_KEPT, class, NAME_KEPT, name);
    return text_line(joined, NAME_KEPT);
}

static void begin_test(struct parse *parse, const char **attributes)
{
    struct test_case *test = &parse->test;
    const char *name = attribute(attributes, "name");
    const char *class = attribute(attributes, "classname");
    const char *status = attribute(attributes, "status");
    const char *file = attribute(attributes, "file");

    parse->test_depth = parse->depth;
    parse->ctest_not_run = strcmp(status, "notrun") == 0 && strcmp(name, class) == 0;
    test->name = test_name(parse, class, name);
    test->seconds = number_parse(attribute(attributes, "time"));
    test->file = *file ? text_line(file, NAME_KEPT) : NULL;
    test->line = text_count(attribute(attributes, "line"));
    if (is_one_of(status, "fail", "failed"))
        test->status = TEST_FAILED;
    else if (is_one_of(status, "notrun", "disabled") || strcmp(status, "skipped") == 0 ||
             is_one_of(attribute(attributes, "result"), "skipped", "suppressed"))
        test->status = TEST_SKIPPED;
    else
        test->status = TEST_PASSED;
}

static void end_test(struct parse *parse)
{
    if (++parse->tests > JUNIT_TESTS_MAX) {
        fail(parse->err, "it has more than %d tests", JUNIT_TESTS_MAX);
        refuse(parse);
        return;
    }
    if (parse->test.status == TEST_FAILED) {
        parse->failure_seen = true;
        failure_describe(&parse->test, buf_text(&parse->details), buf_text(&parse->output),
                         parse->reader->workspace);
    }
    if (parse->test.file)
        failure_relative_file(&parse->test, parse->reader->workspace);
    parse->reader->found(parse->reader->context, &parse->test);
    test_case_clear(&parse->test);
    buf_truncate(&parse->details, 0);
    buf_truncate(&parse->output, 0);
    parse->test_depth = 0;
}

static void collect_text(struct parse *parse, struct buf *text)
{
    if (text->length)
        buf_putc(text, '\n');
    parse->text = text;
    parse->text_depth = parse->depth;
}

/* A failure outranks a skip, and the first message of a kind stays. */
static void set_status(struct test_case *test, enum test_status status, const char *message)
{
    if (test->status == TEST_FAILED && (status != TEST_FAILED || test->message))
        return;
    test->status = status;
    replace(&test->message,
            *message ? text_utf8(message, strnlen(message, FAILURE_MESSAGE_MAX)) : NULL);
}

static void begin_part(struct parse *parse, const char *element, const char **attributes)
{
    const char *message = attribute(attributes, "message");

    if (is_one_of(element, "failure", "error")) {
        /* That word is all that newer releases of ctest say; the test's output says more. */
        set_status(&parse->test, TEST_FAILED, strcmp(message, "Failed") != 0 ? message : "");
        collect_text(parse, &parse->details);
    } else if (strcmp(element, "skipped") == 0) {
        /* ctest writes "skipped" also for a test that it could not start and counts as failed. */
        bool broken = parse->ctest_not_run && *message && !text_starts(message, "SKIP_") &&
                      strcmp(message, "Disabled") != 0;

        set_status(&parse->test, broken ? TEST_FAILED : TEST_SKIPPED, message);
    } else if (is_one_of(element, "system-out", "system-err")) {
        collect_text(parse, &parse->output);
    }
}

static void on_start(void *context, const char *element, const char **attributes)
{
    struct parse *parse = context;

    if (parse->refused)
        return;
    parse->depth++;
    if (parse->test_depth) {
        begin_part(parse, element, attributes);
    } else if (is_one_of(element, "testsuites", "testsuite")) {
        replace(&parse->suite, text_line(attribute(attributes, "name"), NAME_KEPT));
        parse->failure_declared |= text_count(attribute(attributes, "failures")) > 0 ||
                                   text_count(attribute(attributes, "errors")) > 0;
    } else if (parse->depth == 1) {
        fail(parse->err, "it is not a JUnit file: it starts with <%.60s>, not <testsuite>",
             element);
        refuse(parse);
    } else if (strcmp(element, "testcase") == 0) {
        begin_test(parse, attributes);
    } else if (is_one_of(element, "failure", "error")) {
        /* The suite itself failed, which counts as a test of that name. */
        begin_test(parse, (const char *[]){NULL});
        begin_part(parse, element, attributes);
    }
}

static void on_end(void *context, const char *element)
{
    struct parse *parse = context;

    (void)element;
    if (parse->refused)
        return;
    if (parse->depth == parse->text_depth)
        parse->text_depth = 0;
    if (parse->depth == parse->test_depth)
        end_test(parse);
    parse->depth--;
}

static void on_text(void *context, const char *bytes, int length)
{
    struct parse *parse = context;
    struct buf *text = parse->text;

    if (!parse->text_depth)
        return;
    buf_add(text, bytes, (size_t)length);
    if (text->length > 2 * TEXT_KEPT) {
        memmove(text->data, text->data + text->length - TEXT_KEPT, TEXT_KEPT);
        buf_truncate(text, TEXT_KEPT);
    }
}

/* Entities and default attributes let a small file grow without bound. */
static void on_doctype(void *context, const char *name, const char *system, const char *public,
                       int has_declarations)
{
    struct parse *parse = context;

    (void)name;
    (void)system;
    (void)public;
    if (!has_declarations)
        return;
    fail(parse->err, "its DOCTYPE has declarations, which JUnit files have no use for");
    refuse(parse);
}

static int explain(const struct parse *parse, bool at_end)
{
    enum XML_Error code = XML_GetErrorCode(parse->parser);
    unsigned long line = XML_GetCurrentLineNumber64(parse->parser);

    if (parse->refused)
        return -1;
    if (code == XML_ERROR_NO_MEMORY)
        return fail(parse->err, "line %lu: a tag is too long or too deep to read in %d MiB", line,
                    JUNIT_MEMORY_MAX >> 20);
    if (at_end && (code == XML_ERROR_NO_ELEMENTS || code == XML_ERROR_UNCLOSED_TOKEN ||
                   code == XML_ERROR_PARTIAL_CHAR || code == XML_ERROR_UNCLOSED_CDATA_SECTION))
        return fail(parse->err, "it is cut short at line %lu; did its writer crash?", line);
    return fail(parse->err, "line %lu: %s", line, XML_ErrorString(code));
}

static int feed(struct parse *parse, int fd)
{
    off_t size = lseek(fd, 0, SEEK_END);

    if (size > JUNIT_FILE_MAX)
        return fail(parse->err, "it is larger than %d MiB", JUNIT_FILE_MAX >> 20);
    for (off_t at = 0;;) {
        void *chunk = XML_GetBuffer(parse->parser, CHUNK);

        if (!chunk)
            return explain(parse, false);

        ssize_t length = at < size ? pread(fd, chunk, CHUNK, at) : 0;
        if (length < 0 && errno == EINTR)
            continue;
        if (length < 0)
            return fail(parse->err, "%s", strerror(errno));
        if (XML_ParseBuffer(parse->parser, (int)length, !length) != XML_STATUS_OK)
            return explain(parse, !length);
        if (!length)
            return 0;
        at += length;
    }
}

static void parse_clear(struct parse *parse)
{
    XML_ParserFree(parse->parser);
    free(parse->suite);
    test_case_clear(&parse->test);
    buf_clear(&parse->details);
    buf_clear(&parse->output);
}

int junit_read(const struct junit_reader *reader, int fd, struct error *err)
{
    static const XML_Memory_Handling_Suite memory = {limited_malloc, limited_realloc, limited_free};
    AUTO(parse) struct parse parse = {.reader = reader, .err = err};

    parse.parser = must(XML_ParserCreate_MM(NULL, &memory, NULL));
    XML_SetUserData(parse.parser, &parse);
    XML_SetElementHandler(parse.parser, on_start, on_end);
    XML_SetCharacterDataHandler(parse.parser, on_text);
    XML_SetStartDoctypeDeclHandler(parse.parser, on_doctype);
    if (feed(&parse, fd) < 0)
        return -1;
    if (parse.failure_declared && !parse.failure_seen)
        return fail(err, "its totals count failures, but it names no test that failed");
    return 0;
}
