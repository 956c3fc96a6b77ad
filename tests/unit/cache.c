#include "plan/cache.h"

#include <fcntl.h>
#include <math.h>
#include <unistd.h>

#include "archive/update.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "planning.h"
#include "store/cache_scope.h"
#include "store/workspace.h"
#include "unit.h"

/* The jobs as "NAME@WORKSPACE<SOURCE", with a '!' for a lasting workspace. */
static void assert_places(const char *jobs, const char *expected)
{
    AUTO(plan) struct plan plan = {0};
    AUTO(buf) struct buf text = {0};

    planning_must(&plan, jobs, NULL, NULL);
    cache_assign(&plan);
    VEC_EACH (job, &plan.jobs)
        buf_printf(&text, "%s%s@%s%s%s%s", text.length ? " " : "", job->name,
                   text_or(job->workspace, ""), job->lasting ? "!" : "", job->copy_of ? "<" : "",
                   text_or(job->copy_of, ""));
    assert_string_equal(buf_text(&text), expected);
}

TEST(a_job_sees_the_files_of_all_that_it_needs)
{
    assert_places("jobs: {a: {steps: x, cache: p}, b: {steps: x, cache: q}, c: {steps: x}}",
                  "a@a+! b@b+! c@");
    assert_places("jobs: {t: {steps: x, needs: [a, b, c]}, a: {steps: x, cache: p},"
                  " b: {steps: x, cache: q}, c: {steps: x}}",
                  "t@a+! a@a+! b@a+! c@a+!");
    assert_places("jobs: {a: {steps: x, cache: p}, c: {steps: x},"
                  " t: {steps: x, needs: [a, c], variants: {v: {}}}}",
                  "a@a+! c@a+! t/v@t-v<a+");
    assert_places("jobs: {c: {steps: x}, a: {steps: x, needs: c, variants: {v: {cache: p}, w: {}}},"
                  " t: {steps: x, needs: a, variants: {v: {}, w: {}}}}",
                  "c@ a/v@a-v! a/w@a-w t/v@a-v! t/w@a-w");
    assert_places("jobs: {a: {steps: x, cache: p, variants: {v: {cache: null}}}}", "a/v@a-v");
}

TEST(a_path_outside_the_workspace_is_refused)
{
    const char *const cases[][2] = {
        {"/scratch/x", "not a path inside"},   {"a/../../b", "not a path inside"},
        {"'~/.ccache'", "$SLURM_CI_CACHE"},    {"$BUILD", "no variable"},
        {"true", "expected the paths"},        {"{key-files: a}", "expected 'paths'"},
        {"{path: a}", "did you mean 'paths'"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *jobs = xasprintf("jobs: {a: {steps: x, cache: %s}}", cases[i][0]);

        assert_contains(planned(jobs, NULL, NULL), cases[i][1]);
    }
}

TEST(patterns_match_as_the_shells_do)
{
    assert_true(cache_pattern_matches("build-*", "build-g++/a/b.o", true));
    assert_false(cache_pattern_matches("build", "build2/a", true));
    assert_false(cache_pattern_matches("build", "src/build", true));
    assert_false(cache_pattern_matches("b/*.xml", "b/c/d.xml", false));
    assert_false(cache_pattern_matches("b/*", "b/c/d", false));
    assert_true(cache_pattern_matches("**/a/*.x", "a/b.x", false));
    assert_true(cache_pattern_matches("**/a/*.x", "a/a/c/a/b.x", false));
    assert_false(cache_pattern_matches("**/a/*.x", "a/c/b.x", true));
    assert_true(cache_pattern_matches("**/.git", "s/.git/index", true));
    assert_true(cache_pattern_matches("**", "a/b", false));
}

TEST(each_kind_of_origin_has_a_scope_of_its_own)
{
#define FLOW .trigger = "workflow", .repository = "o/r", .commit = "1"
    const struct origin origins[] = {
        {FLOW, .branch = "main", .default_branch = true},
        {FLOW, .branch = "main", .default_branch = true, .uncommitted = true},
        {FLOW, .branch = "main", .default_branch = true, .fork = true},
        {FLOW, .branch = "main", .default_branch = true, .sandbox = true},
        {FLOW, .branch = "main"},
        {FLOW, .branch = "main", .event = "merge_group"},
        {FLOW, .branch = "main", .pull_request = 1},
        {FLOW, .branch = "main", .pull_request = 1, .fork = true},
        {FLOW, .branch = "main", .pull_request = 2, .fork = true},
        {.trigger = "workflow", .repository = "o/r", .commit = "2", .branch = "main", .fork = true},
        {.trigger = "workflow", .repository = "o/s", .branch = "main", .default_branch = true},
        {.trigger = "manual", .repository = "o/r", .branch = "main", .default_branch = true},
        {.trigger = "manual", .repository = "o/r", .branch = "main", .fork = true},
    };
#undef FLOW
    AUTO(strv) struct strv scopes = {0};

    for (size_t i = 0; i < COUNT_OF(origins); i++) {
        char *scope = cache_scope(&origins[i]);

        assert_false(strv_has(&scopes, scope));
        strv_push_owned(&scopes, scope);
    }
    AUTO_FREE char *polled = cache_scope(&(struct origin){
        .trigger = "poll", .repository = "o/r", .commit = "9", .default_branch = true});
    assert_string_equal(polled, scopes.items[0]);
}

static int open_in_new(void *context, const struct list_entry *entry)
{
    AUTO_FREE char *path = path_join(context, entry->path);

    return open(path, O_RDONLY);
}

static bool keeps_build(void *context, const char *path, bool is_folder)
{
    (void)context;
    (void)is_folder;
    return path_below(path, "out/build");
}

static void assert_holds(const char *path, const char *text)
{
    AUTO(buf) struct buf found = {0};

    assert_int_equal(file_read(path, 100, &found, NULL), 0);
    assert_string_equal(buf_text(&found), text);
}

TEST(an_update_touches_only_what_differs_and_follows_no_link)
{
    const char *const names[] = {"same",       "edited", "tool",      "linked/file",
                                 "was-folder", "twin",   ".hid/HEAD", "out/build/tracked"};
    AUTO(file_index) struct file_index index = {0};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *path = path_join("new", names[i]);

        unit_write(path, "new");
    }
    unit_write("old/same", "new");
    unit_write("old/tool", "new");
    unit_write("old/edited", "old");
    unit_write("old/was-folder/file", "old");
    unit_write("old/out/stray/file", "old");
    unit_write("old/out/build/made", "old");
    unit_write("outside/file", "old");
    unit_backdate("old/same", 100);
    assert_int_equal(symlink("../outside", "old/linked") | symlink("../outside", "old/stray") |
                         link("outside/file", "old/twin") | chmod("new/tool", 0710) |
                         chmod("old/out/stray", 0500),
                     0);
    double same = file_time("old/same");

    assert_int_equal(file_index_of_folder(&index, "new", NULL, NULL), 0);
    AUTO(update)
    struct update update = {"old", &index, "new", open_in_new, true, keeps_build, INFINITY};
    assert_int_equal(update_remove(&update, NULL), 0);
    assert_int_equal(update_add(&update, (struct timespec){.tv_sec = 5000}, NULL), 0);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        AUTO_FREE char *path = path_join("old", names[i]);

        assert_holds(path, "new");
        assert_true(file_time(path) == (i ? 5000 : same));
    }
    struct stat tool;
    assert_true(stat("old/tool", &tool) == 0 && (tool.st_mode & ALLPERMS) == 0710);
    assert_holds("outside/file", "old");
    assert_string_equal(update.newest_path, "out/build/made");
    assert_holds("old/out/build/made", "old");
    assert_false(file_exists("old/stray") || file_exists("old/out/stray"));

    AUTO(update) struct update touched = {"old", &index, .untouched_since = 1};
    assert_int_equal(update_remove(&touched, NULL), 0);
    assert_false(file_exists("old/same"));
}

TEST(one_run_at_a_time_has_a_lasting_workspace)
{
    AUTO(store) struct store store = {path_absolute("state")};
    AUTO_FREE char *family = store_path(&store, STORE_CACHES "/family");
    const struct job job = {.workspace = "a+", .lasting = true};
    AUTO(lasting) struct lasting lasting = {0};
    AUTO(lasting) struct lasting rival = {0};
    AUTO(run) struct run first = {0};
    AUTO(run) struct run heir = {0};

    assert_int_equal(run_begin(&first, &store, NULL) | run_begin(&heir, &store, NULL), 0);
    assert_false(workspace_has_files(&first, &job));
    assert_int_equal(lasting_make(&lasting, family, first.id, NULL), 0);
    AUTO_FREE char *files = lasting_files(&lasting);
    assert_int_equal(dir_make(files, 0700, NULL), 0);
    assert_int_equal(workspace_attach(&first, &job, &lasting, &(struct cache_result){0}, NULL), 0);
    assert_true(lasting_change(&lasting, LASTING_FREE, first.id));
    assert_true(workspace_has_files(&first, &job));

    lasting_read(&rival, lasting.folder);
    assert_true(workspace_hold(&first, &job, &heir));
    assert_false(lasting_change(&rival, LASTING_HELD, "another"));
    assert_false(workspace_has_files(&first, &job) || workspace_lend(&first, &job, &heir));
    AUTO_FREE char *inherited = run_workspace(&heir, &job);
    assert_string_equal(inherited, files);

    assert_true(workspace_lend(&heir, &job, &first) && workspace_is_held(&heir));
    lasting_clear(&lasting);
    assert_true(workspace_lasting(&heir, &job, &lasting) && lasting.state == LASTING_SPOILT);
}

UNIT_TESTS(cache, cmocka_unit_test(a_job_sees_the_files_of_all_that_it_needs),
           cmocka_unit_test(a_path_outside_the_workspace_is_refused),
           cmocka_unit_test(patterns_match_as_the_shells_do),
           cmocka_unit_test(each_kind_of_origin_has_a_scope_of_its_own),
           cmocka_unit_test(an_update_touches_only_what_differs_and_follows_no_link),
           cmocka_unit_test(one_run_at_a_time_has_a_lasting_workspace))
