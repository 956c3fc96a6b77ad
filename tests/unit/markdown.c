#include "report/markdown.h"

#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "report/excerpt.h"
#include "sample.h"
#include "store/evidence.h"
#include "unit.h"

static const char failing[] =
    "{'jobs':[{'name':'t','verdict':'failed','exit_code':8,'reason':'it broke','steps':["
    "{'name':'build','exit_code':0,'verdict':'passed'},"
    "{'name':'test','exit_code':8,'verdict':'failed'},"
    "{'name':'tidy','exit_code':0,'verdict':'passed'}]}]}";

static char *report_of(const struct run *run, const struct result *result, const char *group)
{
    AUTO(excerpts) struct excerpts excerpts = {0};
    struct buf text = {0};

    if (run)
        excerpts_read(&excerpts, run, result);
    markdown_report(&text, run ? &excerpts : NULL, result, group, MARKDOWN_CHECK_MAX);
    return buf_take(&text);
}

TEST(a_failure_ends_with_the_tail_of_the_failing_step)
{
    AUTO(result) struct result result = {0};
    AUTO(run) struct run run = {0};
    AUTO(buf) struct buf log = {0};

    sample_run(&run, "state");
    sample_result(&result, failing);
    for (int i = 0; i < 10000; i++)
        buf_printf(&log, "line %d\n", i);
    buf_puts(&log, "```\n\033[31mred\033[0m \xff\n");
    sample_evidence(evidence_step_log(&run, 0, 1), log.data);
    sample_evidence(evidence_step_log(&run, 0, 2), "tidied\n");
    AUTO_FREE char *text = report_of(&run, &result, NULL);
    assert_contains(text, "Failed\n\nit broke\n");
    assert_contains(text, "`build_rc=0` `test_rc=8` `tidy_rc=0`");
    assert_contains(text, "| test | **8** |\n");
    assert_contains(text, "step `test`\n\n````text\nline 9942\n");
    assert_true(text_ends(text, "line 9999\n```\nred \ufffd\n````\n"));
}

static const char *within(const struct excerpt *excerpt, size_t bytes)
{
    static char *kept;

    replace(&kept, excerpt_within(excerpt, bytes));
    return kept;
}

TEST(an_excerpt_is_shortened_to_whole_lines_or_else_whole_characters)
{
    char text[] = "one\ntwo\n\u00e9\u00e9";
    struct excerpt excerpt = {.text = text};

    assert_string_equal(within(&excerpt, 12), text);
    assert_string_equal(within(&excerpt, 11), "two\n\u00e9\u00e9");
    assert_string_equal(within(&excerpt, 3), "\u00e9");
    assert_string_equal(within(&excerpt, 0), "");
    assert_string_equal(within(&(struct excerpt){0}, 5), "");

    excerpt = (struct excerpt){.text = text, .around = 7, .lines_before = 1};
    assert_string_equal(within(&excerpt, 11), "two\n\u00e9\u00e9");
    assert_string_equal(within(&excerpt, 6), "two");
}

TEST(the_cause_leads_the_report_and_the_log_is_shown_around_it)
{
    AUTO(result) struct result result = {0};
    AUTO(run) struct run run = {0};
    AUTO(buf) struct buf log = {0};

    sample_run(&run, "state");
    sample_result(&result, failing);
    result.jobs.items->cause = (struct cause){xstrdup("test"), 5000, xstrdup("a.c:1: `b` @you")};
    for (int i = 1; i < 10000; i++)
        buf_printf(&log, "line %d\n", i);
    sample_evidence(evidence_step_log(&run, 0, 1), log.data);
    AUTO_FREE char *text = report_of(&run, &result, NULL);
    assert_contains(text,
                    "Failed\n\n`` a.c:1: `b` @you ``\n\nit broke; see line 5000 of the log of "
                    "step 'test'\n");
    assert_contains(text, "#### Around line 5000 of the log of ");
    assert_contains(text, "```text\nline 4971\n");
    assert_true(text_ends(text, "line 5030\n```\n"));
    AUTO_FREE char *description = markdown_description(&result, NULL);
    assert_contains(description, "Failed (test_rc=8): a.c:1: `b` @you");

    /* The log has been cut since. */
    result.jobs.items->cause.line = 20000;
    replace(&text, report_of(&run, &result, NULL));
    assert_true(text_ends(text, "line 9999\n```\n"));
}

TEST(a_shards_cause_leads_while_the_others_still_run)
{
    AUTO(result) struct result result = {0};

    sample_result(&result, "{'jobs':[{'name':'a/0','group':'a','state':'running'},"
                           "{'name':'a/1','group':'a','verdict':'failed',"
                           "'cause':{'step':'test','line':7,'text':'a.c:1: error'}}]}");
    AUTO_FREE char *description = markdown_description(&result, "a");
    AUTO_FREE char *text = report_of(NULL, &result, "a");
    assert_string_equal(description, "Running: job 'a/1' failed: a.c:1: error");
    assert_contains(text, "Running\n\n`a.c:1: error`\n\n1 running, 1 failed; see line 7");

    result.jobs.items[1].allow_failure = true;
    replace(&description, markdown_description(&result, "a"));
    assert_string_equal(description, "Running: 1 running, 1 failed");
}

TEST(a_log_that_is_a_link_is_not_followed)
{
    AUTO(result) struct result result = {0};
    AUTO(run) struct run run = {0};

    sample_run(&run, "state");
    sample_result(&result, failing);
    AUTO_FREE char *secret = evidence_step_log(&run, 0, 0);
    AUTO_FREE char *log = evidence_step_log(&run, 0, 1);
    unit_write(secret, "secret\n");
    assert_int_equal(symlink(secret, log), 0);
    sample_evidence(evidence_slurm_log(&run, 0), "from Slurm\n");
    AUTO_FREE char *text = report_of(&run, &result, NULL);
    assert_null(strstr(text, "secret"));
    assert_contains(text, "```text\nfrom Slurm\n```\n");
}

TEST(any_limit_is_kept_and_cuts_no_row_or_block)
{
    AUTO(result) struct result result = {0};
    AUTO(run) struct run run = {0};
    AUTO(excerpts) struct excerpts excerpts = {0};
    AUTO_FREE char *line = memset(xcalloc(100001, 1), 'x', 100000);

    sample_run(&run, "state");
    sample_shards(&result, 60, 2);
    sample_evidence(evidence_step_log(&run, 1, 0), line);
    excerpts_read(&excerpts, &run, &result);
    for (size_t limit = 0; limit < 30000; limit = limit * 5 / 4 + 7) {
        AUTO(buf) struct buf text = {0};

        buf_puts(&text, "\n");
        markdown_report(&text, &excerpts, &result, NULL, limit);
        assert_in_range(text.length - 1, 0, limit);
        assert_true(text_ends(text.data, "\n"));
        assert_int_equal(sample_count(text.data, "```") % 2, 0);
        assert_int_equal(sample_count(text.data, "\n|"), sample_count(text.data, "|\n"));
        if (limit > 1000)
            assert_contains(text.data, "xxx\n```\n");
        if (limit > 100 && limit < 4000)
            assert_contains(text.data, "More is in `report.html`");
    }
}

TEST(a_group_has_its_own_verdict_and_only_its_own_jobs)
{
    AUTO(result) struct result result = {0};

    sample_result(&result,
                  "{'jobs':[{'name':'a/0','group':'a','verdict':'passed'},"
                  "{'name':'a/1','group':'a','verdict':'infrastructure','reason':'node down'},"
                  "{'name':'b','group':'b','verdict':'skipped','reason':'it needs a'},"
                  "{'name':'c','group':'c','verdict':'failed','allow_failure':true},"
                  "{'name':'d','group':'d','state':'queued','reason':'no GPU is free'}]}");
    const char *const expected[][2] = {
        {"a", "Cluster fault, not the code's: job 'a/1': node down (1 infrastructure, 1 passed)"},
        {"b", "Skipped: it needs a"},
        {"c", "Failed, which allow-failure permits"},
        {"d", "Queued: no GPU is free"},
    };
    for (size_t i = 0; i < COUNT_OF(expected); i++) {
        AUTO_FREE char *line = markdown_description(&result, expected[i][0]);

        assert_string_equal(line, expected[i][1]);
    }
    AUTO_FREE char *fault = report_of(NULL, &result, "a");
    AUTO_FREE char *skipped = report_of(NULL, &result, "b");
    assert_contains(fault, "**The cluster is at fault, not the code.**");
    assert_null(strstr(fault, "it needs a"));
    assert_null(strcasestr(skipped, "pass"));
}

TEST(in_a_comparison_the_base_is_excused_and_a_regression_is_not)
{
    AUTO(result) struct result result = {0};

    sample_result(&result,
                  "{'comparison':{'base':'a','jobs':[{'name':'t','before':0,'after':1,'metrics':["
                  "{'name':'rate','before':9,'after':5,'tolerance':0.1,'regressed':true}]}]},"
                  "'jobs':[{'name':'before/t','side':'before','verdict':'failed'},"
                  "{'name':'after/t','side':'after','verdict':'passed'}]}");
    AUTO_FREE char *before = markdown_description(&result, "before/t");
    AUTO_FREE char *after = markdown_description(&result, "after/t");
    AUTO_FREE char *report = report_of(NULL, &result, "after/t");
    assert_string_equal(before, "Failed, on the base commit");
    assert_string_equal(after, "Failed: metric 'rate' went from 9 to 5");
    assert_contains(report, "| rate | 9 | 5 | **\\-44.4%** | **regressed");
}

TEST(a_description_is_one_short_line_without_wide_characters)
{
    AUTO(result) struct result result = {0};
    AUTO(buf) struct buf reason = {0};

    sample_result(&result, failing);
    for (int i = 0; i < 100; i++)
        buf_puts(&reason, "\U0001f4a5\u00e9\n");
    replace(&result.reason, buf_take(&reason));
    AUTO_FREE char *line = markdown_description(&result, NULL);
    assert_true(text_starts(line, "Failed (test_rc=8): ?\u00e9 ?\u00e9 "));
    assert_in_range(strlen(line), 1, MARKDOWN_DESCRIPTION_MAX);
    assert_null(strpbrk(line, "\n\xf0"));
}

TEST(text_is_no_markup_link_or_mention)
{
    const char *const cases[][2] = {
        {"snake_case 1.5 (a-b)", "snake_case 1.5 (a-b)"},
        {"_a_ *b* `c` ~d~ $e$", "\\_a\\_ \\*b\\* \\`c\\` \\~d\\~ \\$e\\$"},
        {"a|b\nc\\", "a\\|b c\\\\"},
        {"![x](y) <b>&amp;", "!\\[x\\](y) &lt;b&gt;&amp;amp;"},
        {"http://a.test www.a.test", "http\\://a.test www\\.a.test"},
        {"@all #12", "@&#8288;all \\#&#8288;12"},
        {"    - a", "\\- a"},
        {"12. a", "12\\. a"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(buf) struct buf text = {0};

        markdown_text(&text, cases[i][0]);
        assert_string_equal(text.data, cases[i][1]);
    }
}

TEST(code_cannot_close_its_own_fence)
{
    AUTO_FREE char *row = memset(xcalloc(301, 1), '`', 300);
    AUTO(buf) struct buf text = {0};

    markdown_code(&text, "`a``");
    assert_string_equal(text.data, "``` `a`` ```");
    markdown_block(&text, row);
    assert_int_equal(sample_count(text.data, row + 300 - 33), 2);
}

TEST(a_log_loses_its_colours_and_redrawn_lines)
{
    static const char log[] = "a\r\n10%\r99%\n\033[1;31mb\033[m\tc\a\xc2\x9b\0\033[";
    AUTO_FREE char *clean = excerpt_clean(log, sizeof(log) - 1);

    assert_string_equal(clean, "a\n99%\nb\tc\ufffd");
}

UNIT_TESTS(markdown, cmocka_unit_test(a_failure_ends_with_the_tail_of_the_failing_step),
           cmocka_unit_test(an_excerpt_is_shortened_to_whole_lines_or_else_whole_characters),
           cmocka_unit_test(the_cause_leads_the_report_and_the_log_is_shown_around_it),
           cmocka_unit_test(a_shards_cause_leads_while_the_others_still_run),
           cmocka_unit_test(a_log_that_is_a_link_is_not_followed),
           cmocka_unit_test(any_limit_is_kept_and_cuts_no_row_or_block),
           cmocka_unit_test(a_group_has_its_own_verdict_and_only_its_own_jobs),
           cmocka_unit_test(in_a_comparison_the_base_is_excused_and_a_regression_is_not),
           cmocka_unit_test(a_description_is_one_short_line_without_wide_characters),
           cmocka_unit_test(text_is_no_markup_link_or_mention),
           cmocka_unit_test(code_cannot_close_its_own_fence),
           cmocka_unit_test(a_log_loses_its_colours_and_redrawn_lines))
