#include <regex.h>

#include "base/buf.h"
#include "plan/branch_list.h"
#include "plan/event_glob.h"
#include "planning.h"
#include "unit.h"

static const char *planned_on(const char *on, const struct event *event)
{
    AUTO_FREE char *jobs = xasprintf("jobs:\n  a: {steps: x, on: %s}\n", on);

    return planned(jobs, NULL, REQUEST(.event = event));
}

#define assert_runs(on, ...) assert_string_equal(planned_on(on, &(struct event){__VA_ARGS__}), "a")
#define assert_skips(on, ...) assert_string_equal(planned_on(on, &(struct event){__VA_ARGS__}), "")
#define CHANGED(...) .paths_known = true, .paths = WORDS(__VA_ARGS__)

TEST(patterns_mean_what_they_mean_to_github)
{
    /* A pattern, a name that it matches and one that it does not. */
    static const char *const cases[][3] = {
        {"*", ".hidden", "src/a.c"},
        {"*.c", "a.c", "abc"},
        {"**.c", "src/acc/a.c", "a.cu"},
        {"src/*", "src/a.c", "src/acc/a.c"},
        {"src/**", "src/acc/a.c", "old/src/a.c"},
        {"src/**/*.c", "src/a.c", "srcx/a.c"},
        {"**/Makefile", "Makefile", "GNUMakefile"},
        {"**/acc/**", "a/b/acc/c/d", "xacc/c"},
        {"**/*src/**", "my-src/a", "srcs/a"},
        {"*.cuh?", "a.cu", "a.cux"},
        {"v[12].[0-9]+", "v1.10", "v3.1"},
        {"c\\+\\+/a(1)|{b}^$", "c++/a(1)|{b}^$", "cc/a1"},
        {"a!b", "a!b", "A!b"},
        {"caf\xc3\xa9?", "caf", "caf\xc3"},
        {"src/**", "src/line\nbreak", "x\nsrc/a"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(event_glob_check(cases[i][0], NULL), 0);
        if (!event_glob_matches(cases[i][0], cases[i][1]) ||
            event_glob_matches(cases[i][0], cases[i][2]))
            fail_msg("pattern %s", cases[i][0]);
    }
}

TEST(random_patterns_agree_with_their_regular_expressions)
{
    static const char *const items[][2] = {
        {"a", "a"},       {"b/", "b/"},   {"a?", "a?"},          {"[a-b]+", "[ab]+"},
        {"*b", "[^/]*b"}, {"**a", ".*a"}, {"/**/b", "/(.*/)?b"}, {"/?", "/?"},
    };
    uint64_t seed = 5;
    int matches = 0;

    for (int round = 0; round < 300; round++) {
        AUTO(buf) struct buf pattern = {0};
        AUTO(buf) struct buf expression = {0};
        regex_t regex;

        buf_putc(&expression, '^');
        for (unsigned left = 1 + unit_random(&seed, 4); left; left--) {
            const char *const *item = items[unit_random(&seed, COUNT_OF(items))];

            buf_puts(&pattern, item[0]);
            buf_puts(&expression, item[1]);
        }
        buf_putc(&expression, '$');
        assert_int_equal(regcomp(&regex, expression.data, REG_EXTENDED | REG_NOSUB), 0);
        for (int i = 0; i < 50; i++) {
            char name[8] = "";

            for (unsigned left = unit_random(&seed, sizeof(name)); left; left--)
                name[left - 1] = "ab/"[unit_random(&seed, 3)];
            bool expected = regexec(&regex, name, 0, NULL, 0) == 0;
            if (event_glob_matches(pattern.data, name) != expected)
                fail_msg("'%s' on '%s'", pattern.data, name);
            matches += expected;
        }
        regfree(&regex);
    }
    assert_true(matches > 300);
}

TEST(events_are_named_alone_in_a_list_or_in_a_map)
{
    assert_runs("push", .name = "push");
    assert_runs("[push, schedule]", .name = "schedule");
    assert_runs("{schedule: null}", .name = "schedule");
    assert_skips("[push, schedule]", .name = "pull_request");
    assert_skips("manual", .name = "workflow_dispatch");
    assert_skips("manual", .name = NULL);
    assert_runs("{push: {branches: main}}", .name = NULL, .branch = "other");
}

TEST(other_events_of_a_pull_request_follow_its_filters)
{
    assert_runs("pull_request", .name = "issue_comment");
    assert_runs("pull_request", .name = "pull_request_target");
    assert_skips("{pull_request: {paths: a}}", .name = "issue_comment", CHANGED("b"));
    assert_runs("{pull_request: {paths: a}, issue_comment: }", .name = "issue_comment",
                CHANGED("b"));
}

TEST(a_filter_on_branches_or_tags_shuts_out_the_other_kind)
{
    const char *releases = "{push: {branches: ['rel/**', '!rel/**-alpha', rel/1-alpha]}}";

    assert_runs(releases, .name = "push", .branch = "rel/2");
    assert_skips(releases, .name = "push", .branch = "rel/2-alpha");
    assert_runs(releases, .name = "push", .branch = "rel/1-alpha");
    assert_skips(releases, .name = "push", .tag = "rel/2");
    assert_skips("{push: {branches-ignore: wip}}", .name = "push", .branch = "wip");
    assert_runs("{push: {branches-ignore: wip}}", .name = "push", .branch = "main");
    assert_skips("{push: {branches-ignore: wip}}", .name = "push", .tag = "v1");
    assert_runs("{push: {tags: 'v*'}}", .name = "push", .tag = "v1");
    assert_skips("{push: {tags: 'v*'}}", .name = "push", .branch = "v1");
    assert_skips("{push: {tags-ignore: 'v*', branches: m}}", .name = "push", .tag = "v1");
    assert_runs("{push: {paths: a}}", .name = "push", .tag = "v1", CHANGED("b"));
}

TEST(one_changed_path_that_passes_is_enough)
{
    const char *sources = "{push: {branches: main, paths: ['src/**', '!**.md']}}";
    const char *not_docs = "{push: {paths-ignore: 'docs/**'}}";

    assert_runs(sources, .name = "push", .branch = "main", CHANGED("src/a.md", "src/a.c"));
    assert_skips(sources, .name = "push", .branch = "main", CHANGED("src/a.md", "a.c"));
    assert_skips(sources, .name = "push", .branch = "other", CHANGED("src/a.c"));
    assert_runs(sources, .name = "push", .branch = "main", .paths_known = false);
    assert_runs(not_docs, .name = "push", CHANGED("docs/a", "b"));
    assert_skips(not_docs, .name = "push", CHANGED("docs/a", "docs/b"));
    assert_skips(not_docs, .name = "push", .paths_known = true);
}

TEST(a_filter_that_would_silently_skip_is_an_error)
{
    static const char *const cases[][2] = {
        {"pull-request", "did you mean 'pull_request'"},
        {"[]", "name an event"},
        {"{push: {branch: a}}", "did you mean 'branches'"},
        {"{pull_request: {tags: a}}", "unknown key 'tags'"},
        {"{push: {paths: a, paths-ignore: b}}", "cannot stand beside 'paths'"},
        {"{push: {paths: '!docs/**'}}", "does not start with '!'"},
        {"{push: {paths: ./src/**}}", "can never match"},
        {"{push: {paths: src/}}", "can never match"},
        {"{push: {paths: '**.c++'}}", "write '\\+' for itself"},
        {"{push: {tags: 'v[9-0]'}}", "not in order"},
        {"{push: {tags: 'v[0'}}", "takes letters, digits and ranges"},
        {"{push: {labels: a}}", "unknown key 'labels'"},
        {"{pull_request: {draft: false}}", "did you mean 'drafts'"},
        {"{pull_request: {drafts: never}}", "expected true or false"},
        {"{pull_request: {labels: []}}", "name a label"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(planned_on(cases[i][0], NULL), cases[i][1]);
}

TEST(the_rest_of_githubs_syntax_is_sent_back_to_the_workflow)
{
    static const char *const cases[] = {
        "{pull_request: {branches: main, types: [opened, synchronize]}}",
        "{issue_comment: {types: created}}",
        "{merge_group: {types: [checks_requested]}}",
        "{workflow_dispatch: {inputs: {mode: {type: string}}}}",
        "{workflow_run: {workflows: [Build]}}",
        "{workflow_call: {secrets: {a: }, outputs: {b: }}}",
        "{image_version: {names: a, versions: b}}",
        "{schedule: [{cron: '0 2 * * *'}]}",
        "{schedule: {timezone: UTC, cron: '0 2 * * *'}}",
        "[push, workflow_call]",
        "issues",
        "{push: , check_suite: {types: completed}}",
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(planned_on(cases[i], NULL), "belongs in the workflow");
}

#define LABELLED(...) .labels_known = true, .labels = WORDS(__VA_ARGS__)

TEST(drafts_and_labels_must_both_pass)
{
    const char *both = "{pull_request: {drafts: false, labels: [gpu, 'c++ code']}}";

    assert_runs(both, .name = "pull_request", LABELLED("docs", "GPU"));
    assert_runs(both, .name = "pull_request_target", LABELLED("c++ code"));
    assert_runs(both, .name = "pull_request", .labels_known = false);
    assert_skips(both, .name = "pull_request", LABELLED("gpus"));
    assert_skips(both, .name = "issue_comment", .labels_known = true);
    assert_skips(both, .name = "pull_request", .draft = true, LABELLED("gpu"));
    assert_runs("pull_request", .name = "pull_request", .draft = true, .labels_known = true);
    assert_runs("{pull_request: {drafts: true}}", .name = "pull_request", .draft = true);
    assert_runs("{pull_request: {drafts: null, labels: null}}", .name = "pull_request",
                .draft = true, .labels_known = true);
}

TEST(a_branch_with_an_odd_name_is_no_pattern)
{
    struct strv list = WORDS("!x", "c++", "main", "rel/**", "!rel/old", "v1?[0-9]", "ma*");
    AUTO(strv) struct strv words = {0};

    assert_int_equal(branch_list_match(&list, "rel/a/b"), BRANCH_MATCHED);
    assert_int_equal(branch_list_match(&list, "rel/old"), BRANCH_UNFOLLOWED);
    assert_int_equal(branch_list_match(&list, "cc"), BRANCH_UNFOLLOWED);
    branch_list_names(&list, &words);
    branch_list_prefixes(&list, &words);
    AUTO_FREE char *text = strv_join(&words, " ");
    assert_string_equal(text, "!x c++ main rel v ma");
}

UNIT_TESTS(on, cmocka_unit_test(a_branch_with_an_odd_name_is_no_pattern),
           cmocka_unit_test(patterns_mean_what_they_mean_to_github),
           cmocka_unit_test(random_patterns_agree_with_their_regular_expressions),
           cmocka_unit_test(events_are_named_alone_in_a_list_or_in_a_map),
           cmocka_unit_test(other_events_of_a_pull_request_follow_its_filters),
           cmocka_unit_test(a_filter_on_branches_or_tags_shuts_out_the_other_kind),
           cmocka_unit_test(one_changed_path_that_passes_is_enough),
           cmocka_unit_test(a_filter_that_would_silently_skip_is_an_error),
           cmocka_unit_test(the_rest_of_githubs_syntax_is_sent_back_to_the_workflow),
           cmocka_unit_test(drafts_and_labels_must_both_pass))
