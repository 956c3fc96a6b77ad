#include "sample.h"
#include "unit.h"

#include <string.h>

#include "base/secrets.h"
#include "report/redact.h"

TEST(values_are_found_by_their_digests)
{
    static const char *const cases[][3] = {
        {"hunter2", "ahunter2b hunter2", "a***b ***"},
        {"hunter2", "hunter hunter3", "hunter hunter3"},
        {"1", "v100: 1, not 11", "v100: ***, not 11"},
        {"", "text", "text"},
        {"first\r\n  second\n", "second, first", "***, ***"},
        {"it's", "+ X='it'\\''s'", "+ X='***'"},
        {"a\tb c", "a b c", "***"},
        {"abab", "ababab", "***"},
        {"0123456789abcdefghij", "got 0123456789abcd... at", "got ***... at"},
        {"0123456789abcdefghij", "got 0123456789abcd", "got ***"},
        {"0123456789abcdefghij", "0123456789abcdefghiX", "0123456789abcdefghiX"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(secrets) struct secrets secrets = {0};
        AUTO(secrets) struct secrets loaded = {0};

        secrets_add(&secrets, cases[i][0], 1);
        AUTO_FREE char *stored = shape_format(&secrets_shape, &secrets, SHAPE_PRIVATE);
        assert_null(strstr(stored, "hunter"));
        assert_int_equal(shape_parse(&secrets_shape, &loaded, stored, NULL), 0);
        AUTO_FREE char *hidden = secrets_hide(&loaded, cases[i][1]);
        assert_string_equal(hidden, cases[i][2]);
    }
}

TEST(paths_keep_their_last_part)
{
    static const char *const cases[][2] = {
        {"/scratch/p1/heat.cu:12: error", ".../heat.cu:12: error"},
        {"cc -I/sw/cuda/include a/b/c.c", "cc -I.../include a/b/c.c"},
        {"PATH=/sw/a/bin:/usr/bin/x:/sw/b/", "PATH=.../bin:/usr/bin/x:.../b/"},
        {"in '/home/a b', '/home/a b/x' and '/home/a b/p/x'", "in '~', '~/x' and '~/.../x'"},
        {"file:///lustre/p/x https://example.org/a/b", "file://.../x https://example.org/a/b"},
        {"\u2018/lustre/p/x\u2019", "\u2018.../x\u2019"},
        {"/slurm-ci run, 1/2 / </a> >/dev/null /", "/slurm-ci run, 1/2 / </a> >/dev/null /"},
    };
    AUTO_FREE char *home = xstrdup(getenv("HOME"));

    setenv("HOME", "/home/a b", 1);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *text = redact_paths(cases[i][0]);

        assert_string_equal(text, cases[i][1]);
    }
    setenv("HOME", home ? home : "/", 1);
}

TEST(a_cause_is_posted_without_values_and_paths)
{
    AUTO(result) struct result result = {0};
    AUTO(run) struct run run = {0};
    AUTO(buf) struct buf text = {0};

    sample_run(&run, "state");
    secrets_add(&run.spec.secrets, "opensesame", 1);
    sample_result(&result, "{'jobs':[{'name':'a','verdict':'failed','exit_code':1,'reason':'no',"
                           "'cause':{'step':'b','line':1,'text':'/scratch/me/a.c: opensesame'}}]}");
    redact_report(&text, &run, &result, 10000);
    assert_contains(text.data, "`.../a.c: ***`");
}

UNIT_TESTS(redact, cmocka_unit_test(a_cause_is_posted_without_values_and_paths),
           cmocka_unit_test(values_are_found_by_their_digests),
           cmocka_unit_test(paths_keep_their_last_part))
