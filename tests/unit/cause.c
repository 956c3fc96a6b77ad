#include "checks/cause.h"

#include <string.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "checks/log_lines.h"
#include "checks/test_draft.h"
#include "unit.h"

#define WORKSPACE "/home/me/project"

/* "LINE TEXT", or "-". Good until the next call. */
static const char *shown(struct cause *cause)
{
    static char *kept;

    replace(&kept, cause->text ? xasprintf("%ld %s", cause->line, cause->text) : xstrdup("-"));
    cause_clear(cause);
    return kept;
}

static const char *of_text(const char *text)
{
    struct cause cause = {0};

    cause_in_text(&cause, text, strlen(text), WORKSPACE);
    return shown(&cause);
}

static const char *of_sanitizer(const char *log)
{
    struct cause cause = {0};

    cause_of_sanitizer(&cause, &(struct cause_source){log, WORKSPACE});
    return shown(&cause);
}

static char *recording(const char *name)
{
    AUTO_FREE char *path = xasprintf("data/cause/%s.log", name);

    return unit_source(path);
}

/* Calls `check` with each recording's text, and the start of what causes.txt expects of it. */
static void each_recording(void (*check)(const char *name, const char *log, const char *expected))
{
    AUTO_FREE char *path = unit_source("data/cause/causes.txt");
    AUTO(buf) struct buf table = {0};
    AUTO(strv) struct strv rows = {0};

    assert_int_equal(file_read(path, 1 << 20, &table, NULL), 0);
    strv_split(&rows, table.data, "\n");
    assert_true(rows.count > 60);
    VEC_EACH (row, &rows) {
        char *expected = *row;
        const char *name = strsep(&expected, " ");
        AUTO_FREE char *file = recording(name);
        AUTO(buf) struct buf log = {0};

        assert_int_equal(file_read(file, 1 << 20, &log, NULL), 0);
        check(name, buf_text(&log), expected);
    }
}

static void check_plain(const char *name, const char *log, const char *expected)
{
    if (!text_starts(of_text(log), expected))
        fail_msg("%s: expected '%s', and found '%s'", name, expected, of_text(log));
}

TEST(the_real_tools_output_has_its_cause)
{
    each_recording(check_plain);
}

/* As under srun --label, with a terminal's line ends, and a rank that chatters between any two. */
static void check_among_ranks(const char *name, const char *log, const char *expected)
{
    AUTO(buf) struct buf mixed = {0};
    char *text;
    long line = strtol(expected, &text, 10);

    /* ctest's own numbers are labels too. */
    if (text_starts(name, "ctest"))
        return;
    for (const char *end; (end = strchr(log, '\n')); log = end + 1)
        buf_printf(&mixed, " 3: step 7, error 1e-9\r\n12: %.*s\r\n", (int)(end - log), log);
    AUTO_FREE char *moved = line ? xasprintf("%ld%s", 2 * line, text) : xstrdup(expected);
    check_plain(name, buf_text(&mixed), moved);
}

TEST(other_ranks_lines_do_not_get_in_the_way)
{
    each_recording(check_among_ranks);
}

TEST(formats_known_only_from_reports_are_read)
{
    static const char *const lines[] = {
        "NVFORTRAN-S-0038-Symbol, speed, has not been explicitly declared (wave.F90)",
        "wave.F90(11): error #6404: This name does not have a type.   [SPEED]",
        "\"solver.cc\", line 21: error: identifier \"step\" is undefined",
        "ftn-113 ftn: ERROR WAVE, File = wave.F90, Line = 11, Column = 14",
        "forrtl: severe (174): SIGSEGV, segmentation fault occurred",
        "Accelerator Fatal Error: call to cuStreamSynchronize returned error 700",
        "Memory access fault by GPU node-2 (Agent handle: 0x1) on address 0x2. Reason: Unknown.",
        "heat.hip:30 gave hipErrorOutOfMemory",
        "Abort(1) on node 7 (rank 7 in comm 0): Fatal error in PMPI_Send: Invalid rank",
    };

    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        AUTO_FREE char *log = xasprintf("error: minor\n%s\nmake: *** [all] Error 2\n", lines[i]);
        AUTO_FREE char *expected = xasprintf("2 %s", lines[i]);

        assert_string_equal(of_text(log), expected);
    }
}

TEST(the_word_error_is_no_cause)
{
    assert_string_equal(of_text("[ 40%] Building CXX object error.cc.o\n"
                                "[2/9] Building CUDA object cudaErrorCheck.cu.o\n"
                                "gcc -Werror -c error.c\n"
                                "-- Performing Test HAVE_ERROR_H - Failed\n"
                                "error: 1e-9\nERROR: -0.5\nmax CUDA error: 3e-7\n0 errors\n"
                                "a.c:1:2: warning: CUDA error: unchecked\n"
                                "   12 |   puts(\"a.c:1: error: no\");\n"
                                "+ grep 'Segmentation fault' log\n"
                                "make: [Makefile:2: clean] Error 1 (ignored)\n"
                                "    Start 3: fatal_error_paths\n"
                                "srun: error: n1: task 0: Exited with exit code 1\n"),
                        "-");
}

static const char *far_apart(const char *first, const char *second)
{
    AUTO(buf) struct buf log = {0};

    buf_puts(&log, first);
    for (int i = 0; i < 500; i++)
        buf_puts(&log, "working\n");
    buf_puts(&log, second);
    return of_text(buf_text(&log));
}

TEST(what_a_program_has_outlived_gives_way)
{
    const char *handled = "  File \"a.py\", line 1\nOSError: retrying\n";

    assert_string_equal(far_apart("ls: x: No such file or directory\n", ""), "-");
    assert_string_equal(far_apart(handled, "error: diverged\n"), "503 error: diverged");
    assert_string_equal(far_apart(handled, "make: *** [all] Error 1\n"),
                        "2 a.py:1: OSError: retrying");
    assert_string_equal(far_apart("a.c:1: error: first\n", "b.c:1: error: second\n"),
                        "1 a.c:1: error: first");
    /* Nothing has outlived an error that failed its test. */
    assert_string_equal(far_apart("1: CUDA error: first\n1/2 Test #1: a ...***Failed  0.1 sec\n",
                                  "2: CUDA error: second\n2/2 Test #2: b ...***Failed  0.1 sec\n"),
                        "1 CUDA error: first");
}

TEST(one_ranks_pass_does_not_excuse_anothers_failure)
{
    assert_string_equal(of_text("[ RUN      ] A.b\n[ RUN      ] A.b\na.cc:3: Failure\nodd\n"
                                "[       OK ] A.b (0 ms)\n[  FAILED  ] A.b (0 ms)\n"),
                        "3 A.b: a.cc:3: odd");
}

TEST(lines_are_counted_as_an_editor_does)
{
    AUTO(buf) struct buf log = {0};

    assert_string_equal(of_text("a\r\n\n10%\r20%\r\033[Ka.c:1: error: b\r\r\n"),
                        "3 a.c:1: error: b");
    /* Wherever in a long line it is. */
    for (size_t dots = LOG_WINDOW - 40; dots < 2 * (size_t)LOG_WINDOW; dots += 997) {
        buf_truncate(&log, 0);
        buf_putc(&log, '\n');
        while (log.length < dots)
            buf_putc(&log, '.');
        buf_puts(&log, "Segmentation fault (core dumped)");
        assert_string_equal(of_text(buf_text(&log)), "2 ...Segmentation fault (core dumped)");
    }
}

TEST(a_sanitizers_error_is_found_among_passes)
{
    static const char *const names[] = {"asan",     "lsan",      "ubsan",    "tsan",
                                        "memcheck", "racecheck", "initcheck"};
    static const char *const others[] = {"memcheck-clean", "gcc", "pytest", "fortran-bounds"};
    AUTO(buf) struct buf log = {0};

    for (size_t i = 0; i < COUNT_OF(names) + COUNT_OF(others); i++) {
        bool has = i < COUNT_OF(names);
        AUTO_FREE char *path = recording(has ? names[i] : others[i - COUNT_OF(names)]);

        assert_int_equal(!text_same(of_sanitizer(path), "-"), has);
    }
    /* Also where one read ends and the next begins. */
    for (size_t length = 65536 - 40; length < 65536; length++) {
        buf_truncate(&log, 0);
        buf_printf(&log, "%*s\n1: a.c:1:2: runtime error: odd\n", (int)length, "");
        buf_puts(&log, "1/1 Test #1: a ....   Passed    0.01 sec\n");
        unit_write("log", log.data);
        assert_string_equal(of_sanitizer("log"), "2 a.c:1:2: runtime error: odd");
    }
}

TEST(a_secret_is_masked_even_if_a_colour_splits_it)
{
    AUTO(secrets) struct secrets secrets = {0};
    struct cause cause = {0};

    secrets_add(&secrets, "opensesame", SECRET_BYTES_MIN);
    unit_write("log", "a.c:1: error: opensesame open\033[1msesame\n");
    cause_in_log(&cause, &(struct cause_source){"log", NULL, &secrets});
    assert_string_equal(shown(&cause), "1 a.c:1: error: *** ***");
}

TEST(a_ctest_test_quotes_its_failing_case_however_much_follows)
{
    AUTO(test_draft) struct test_draft draft = {.test.status = TEST_FAILED};
    AUTO_FREE char *path = recording("gtest-throw");
    AUTO(buf) struct buf log = {0};
    const char *pass = "[ RUN      ] A.b\n[       OK ] A.b (0 ms)\n";

    assert_int_equal(file_read(path, 1 << 20, &log, NULL), 0);
    for (int i = 0; i < 9000; i++) {
        const char *text = i == 4000 ? log.data : pass;

        test_draft_append(&draft, &draft.output, text, strlen(text));
    }
    test_draft_finish(&draft, NULL, NULL);
    assert_contains(draft.test.message, "Buffer.Opens: Failure: C++ exception with description");
    assert_contains(draft.test.output, "[ RUN      ] Buffer.Opens\nunknown file: Failure\n");
}

UNIT_TESTS(cause, cmocka_unit_test(the_real_tools_output_has_its_cause),
           cmocka_unit_test(other_ranks_lines_do_not_get_in_the_way),
           cmocka_unit_test(formats_known_only_from_reports_are_read),
           cmocka_unit_test(the_word_error_is_no_cause),
           cmocka_unit_test(what_a_program_has_outlived_gives_way),
           cmocka_unit_test(one_ranks_pass_does_not_excuse_anothers_failure),
           cmocka_unit_test(lines_are_counted_as_an_editor_does),
           cmocka_unit_test(a_sanitizers_error_is_found_among_passes),
           cmocka_unit_test(a_secret_is_masked_even_if_a_colour_splits_it),
           cmocka_unit_test(a_ctest_test_quotes_its_failing_case_however_much_follows))
