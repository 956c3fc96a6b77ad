#include "report/workflow.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"
#include "sample.h"
#include "unit.h"

static char *outputs_of(const char *json)
{
    AUTO(result) struct result result = {0};
    struct run run = {.id = "ID", .folder = "/s"};
    struct buf text = {0};

    sample_result(&result, json);
    unit_write("outputs", "");
    setenv("GITHUB_OUTPUT", "outputs", 1);
    assert_int_equal(workflow_outputs(&run, &result, "logs", NULL), 0);
    unsetenv("GITHUB_OUTPUT");
    assert_int_equal(file_read("outputs", 1 << 20, &text, NULL), 0);
    return buf_take(&text);
}

static char *annotations_of(const char *json)
{
    AUTO(result) struct result result = {0};
    struct buf text = {0};

    sample_result(&result, json);
    workflow_annotations(&text, &result, true);
    return buf_take(&text);
}

TEST(one_job_has_short_names_too_and_none_for_a_step_that_did_not_run)
{
    AUTO_FREE char *text =
        outputs_of("{'archive':'/s/a.tgz','jobs':[{'name':'j','verdict':'failed','exit_code':8,"
                   "'slurm':{'id':'47'},'steps':[{'name':'build','exit_code':0},"
                   "{'name':'test','exit_code':8},{'name':'bench'}]}]}");

    assert_string_equal(text, "run=ID\nverdict=failed\nexit_code=8\nresult=/s/result.json\n"
                              "archive=/s/a.tgz\nartifact_name=logs\njob_id=47\n"
                              "j_build_rc=0\nbuild_rc=0\nj_test_rc=8\ntest_rc=8\n");
}

TEST(an_unfinished_run_has_only_what_is_known)
{
    AUTO_FREE char *text = outputs_of("{'jobs':[{'name':'j','state':'queued'}]}");

    assert_string_equal(text, "run=ID\nartifact_name=logs\n");
}

TEST(where_two_steps_share_a_name_the_failure_wins)
{
    AUTO_FREE char *text = outputs_of(
        "{'jobs':[{'name':'a/b','verdict':'failed','steps':[{'name':'x=y','exit_code':3}]},"
        "{'name':'a_b','verdict':'passed','steps':[{'name':'x y','exit_code':0}]}]}");

    assert_true(text_ends(text, "artifact_name=logs\na_b_x_y_rc=0\na_b_x_y_rc=3\n"));
}

TEST(a_value_with_a_newline_sets_no_other_output)
{
    AUTO_FREE char *text = outputs_of("{'archive':'/a\\nverdict=passed'}");
    const char *opening = strstr(text, "archive<<");

    assert_non_null(opening);
    AUTO_FREE char *rest = xasprintf("\n/a\nverdict=passed\n%.24s\n", opening + 9);
    assert_true(text_starts(opening + 9 + 24, rest));
}

TEST(the_summary_leaves_the_file_within_the_runners_limit)
{
    AUTO(result) struct result result = {0};
    struct excerpts none = {0};
    struct error err;

    sample_shards(&result, 50, 2);
    unit_write("summary", "");
    setenv("GITHUB_STEP_SUMMARY", "summary", 1);
    assert_int_equal(truncate("summary", (1 << 20) - 2000), 0);
    assert_int_equal(workflow_summary(&none, &result, NULL), 0);
    assert_in_range(file_size("summary"), (1 << 20) - 1500, 1 << 20);
    setenv("GITHUB_STEP_SUMMARY", "missing/summary", 1);
    assert_int_equal(workflow_summary(&none, &result, &err), -1);
    assert_contains(err.text, "'missing/summary', which GITHUB_STEP_SUMMARY names");
    unsetenv("GITHUB_STEP_SUMMARY");
}

TEST(annotations_escape_what_a_job_wrote)
{
    AUTO_FREE char *text =
        annotations_of("{'jobs':[{'name':'j','verdict':'failed','reason':'100%','failed_tests':["
                       "{'name':'A::b,c','file':'d,line=1::e','line':7,'message':'f\\n::g::##[h]'},"
                       "{'name':'nowhere'},{'name':'outside','file':'/usr/x.h','line':1}]}]}");

    assert_string_equal(text, "::error title=slurm-ci%3A Failed::100%25\n"
                              "::error file=d%2Cline=1%3A%3Ae,line=7,title=A%3A%3Ab%2Cc"
                              "::f%0A::g::# [h]\n");
}

TEST(a_test_is_annotated_once_and_from_the_repositorys_top)
{
    AUTO_FREE char *text = annotations_of(
        "{'subfolder':'gpu','jobs':[{'name':'j','verdict':'failed','failed_tests':["
        "{'name':'t','file':'./a//b.cu','line':7},{'name':'up','file':'x/../../c','line':1}]},"
        "{'name':'k','verdict':'failed','allow_failure':true,"
        "'failed_tests':[{'name':'t','file':'a/b.cu','line':7}]}]}");

    assert_contains(text, "::error file=gpu/a/b.cu,line=7,title=t::");
    assert_int_equal(sample_count(text, "file="), 1);
}

TEST(annotations_stop_at_the_runners_ten)
{
    AUTO(result) struct result result = {0};
    AUTO(buf) struct buf text = {0};

    sample_shards(&result, 4, 1);
    workflow_annotations(&text, &result, true);
    assert_int_equal(sample_count(text.data, "\n"), 10);
    assert_true(text_starts(text.data, "::error title="));
}

TEST(each_kind_of_ending_has_its_own_annotation)
{
    const char *const cases[][2] = {
        {"{'jobs':[{'verdict':'passed'}]}", ""},
        {"{'jobs':[{'state':'running'}]}", ""},
        {"{'verdict':'skipped','reason':'r'}",
         "::notice title=slurm-ci%3A Skipped::r%0ANothing was tested.\n"},
        {"{'jobs':[{'verdict':'infrastructure','reason':'r',"
         "'failed_tests':[{'name':'t','file':'f','line':1}]}]}",
         "::error title=slurm-ci%3A Cluster fault::r%0AThe cluster is at fault, not the code.\n"},
        {"{'jobs':[{'name':'j','verdict':'failed','reason':'r','allow_failure':true}]}",
         "::warning title=j%3A Failed%2C which allow-failure permits::r\n"},
        {"{'jobs':[{'name':'b','side':'before','verdict':'failed'},{'verdict':'passed'}]}", ""},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *text = annotations_of(cases[i][0]);

        assert_string_equal(text, cases[i][1]);
    }
}

UNIT_TESTS(workflow,
           cmocka_unit_test(one_job_has_short_names_too_and_none_for_a_step_that_did_not_run),
           cmocka_unit_test(an_unfinished_run_has_only_what_is_known),
           cmocka_unit_test(where_two_steps_share_a_name_the_failure_wins),
           cmocka_unit_test(a_value_with_a_newline_sets_no_other_output),
           cmocka_unit_test(the_summary_leaves_the_file_within_the_runners_limit),
           cmocka_unit_test(annotations_escape_what_a_job_wrote),
           cmocka_unit_test(a_test_is_annotated_once_and_from_the_repositorys_top),
           cmocka_unit_test(annotations_stop_at_the_runners_ten),
           cmocka_unit_test(each_kind_of_ending_has_its_own_annotation))
