#include "unit.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "github/check_text.h"
#include "github/comment.h"
#include "github/event.h"
#include "github/sent.h"
#include "http/json.h"
#include "http/url.h"

#define HEAD "1111111111111111111111111111111111111111"
#define OTHER "2222222222222222222222222222222222222222"

static void assert_gives(char *owned, const char *expected)
{
    AUTO_FREE char *text = owned;

    assert_string_equal(text ? text : "(none)", expected ? expected : "(none)");
}

TEST(an_origin_is_scheme_host_and_port)
{
    assert_gives(url_origin("HTTPS://API.github.com:443/repos?x=1"), "https://api.github.com");
    assert_gives(url_origin("http://host:8080"), "http://host:8080");
    assert_gives(url_origin("https://api.github.com@example.invalid/"), NULL);
    assert_gives(url_origin("https://example.invalid\\.github.com/"), NULL);
    assert_gives(url_origin("https://host/a\r\nb"), NULL);
    assert_gives(url_origin("file:///etc/passwd"), NULL);
    assert_false(url_same_origin("https://host/", "http://host/"));
    assert_false(url_same_origin("https://host/", "https://host.example.invalid/"));
    assert_false(url_same_origin("nonsense", "nonsense"));
}

TEST(the_next_page_is_found_among_links)
{
    assert_gives(url_next_link("<http://h/1>; rel=\"prev\", <http://h/3?a=b,c>; rel=\"next\""),
                 "http://h/3?a=b,c");
    assert_gives(url_next_link("<http://h/1>; rel=\"first\", <http://h/2>; rel=\"prev\""), NULL);
    assert_gives(url_next_link("<broken; rel=\"next\""), NULL);
    assert_gives(url_escape("a b/(c)&\xc3\xa9"), "a%20b%2F%28c%29%26%C3%A9");
    assert_gives(url_shown("https://blob/x?sig=secret"), "https://blob/x");
}

TEST(a_remote_on_the_server_names_its_repository)
{
    static const char *const remotes[] = {
        "https://github.com/cp2k/dbcsr", "https://GitHub.com/cp2k/dbcsr.git/",
        "git@github.com:cp2k/dbcsr.git", "ssh://git@github.com:22/cp2k/dbcsr.git"};

    for (size_t i = 0; i < COUNT_OF(remotes); i++)
        assert_gives(url_repository(remotes[i], "https://github.com"), "cp2k/dbcsr");
    assert_gives(url_repository("https://h/git/o/r.git", "https://h/git"), "o/r");
    assert_gives(url_repository("https://example.invalid/o/r", "https://github.com"), NULL);
    assert_gives(url_repository("/srv/o/r", "https://github.com"), NULL);
    assert_true(repository_is_valid("o/.github"));
    assert_false(repository_is_valid("o/.."));
    assert_false(repository_is_valid("o/r/x"));
    assert_false(repository_is_valid("o/r?x"));
}

static void assert_hosts(struct github_settings settings, const char *api, const char *server)
{
    AUTO(client) struct client client = {0};
    struct site site = {.github = settings};

    assert_int_equal(client_open(&client, &site, "o/r", NULL), 0);
    assert_string_equal(client.api_url, api);
    assert_string_equal(client.server_url, server);
}

TEST(each_host_follows_from_the_other)
{
    char enterprise[] = "https://git.example.invalid/";
    char api[] = "https://git.example.invalid/api/v3/";
    char resident[] = "https://lab.ghe.com";

    unsetenv("GITHUB_API_URL");
    unsetenv("GITHUB_SERVER_URL");
    assert_hosts((struct github_settings){0}, "https://api.github.com", "https://github.com");
    assert_hosts((struct github_settings){.server_url = enterprise},
                 "https://git.example.invalid/api/v3", "https://git.example.invalid");
    assert_hosts((struct github_settings){.api_url = api}, "https://git.example.invalid/api/v3",
                 "https://git.example.invalid");
    assert_hosts((struct github_settings){.server_url = resident}, "https://api.lab.ghe.com",
                 resident);
}

TEST(a_site_keeps_its_token_for_its_own_host)
{
    char server[] = "https://git.example.invalid";
    char file[] = "token";
    struct site site = {.github = {.server_url = server, .token_file = file}};
    AUTO(client) struct client client = {0};
    struct error err;
    const char *token;

    unsetenv("GITHUB_TOKEN");
    unsetenv("GH_TOKEN");
    setenv("GITHUB_API_URL", "https://other.example.invalid/api/v3", 1);
    assert_int_equal(client_open(&client, &site, "o/r", NULL), 0);
    assert_int_equal(client.credentials.kind, CREDENTIALS_NONE);
    client_clear(&client);

    unsetenv("GITHUB_API_URL");
    unsetenv("GITHUB_SERVER_URL");
    assert_int_equal(client_open(&client, &site, "o/r", NULL), 0);
    unit_write("token", "s3cret\nX-Header: 1\n");
    assert_int_equal(client_token(&client, &token, &err), -1);
    assert_string_equal(err.text, "'token' should hold a token and nothing else");
    unit_write("token", " s3cret\r\n");
    assert_int_equal(client_token(&client, &token, &err), 0);
    assert_string_equal(token, "s3cret");
}

TEST(a_comment_is_a_command_only_on_its_first_line)
{
    static const struct {
        const char *body;
        int status;
        const char *read;
    } cases[] = {
        {"/slurm-ci run", 1, "||"},
        {"\n /slurm-ci  run a b/v100 a mode=full sha=ABCDEF1\r\nthanks", 1,
         "a b/v100|full|abcdef1"},
        {"try /slurm-ci run", 0, "||"},
        {"> /slurm-ci run", 0, "||"},
        {"looks good\n/slurm-ci run", 0, "||"},
        {"/slurm-cider run", 0, "||"},
        {"", 0, "||"},
        {"/slurm-ci", -1, "the commands are"},
        {"/slurm-ci rum", -1, "the commands are"},
        {"/slurm-ci rerun test/3 sha=abcdef1", 1, "test/3||abcdef1"},
        {"/slurm-ci rerun mode=full", -1, "write /slurm-ci rerun [JOB...]"},
        {"/slurm-ci cancel", 1, "||"},
        {"/slurm-ci cancel test", -1, "write /slurm-ci cancel"},
        {"/slurm-ci run --script=x", -1, "cannot use '--script=x'"},
        {"/slurm-ci run $(id)", -1, "cannot use"},
        {"/slurm-ci run mode=", -1, "cannot use"},
        {"/slurm-ci run sha=main", -1, "takes a commit id"},
        {"/slurm-ci run sha=abc", -1, "takes a commit id"},
        {"/slurm-ci run sha=" HEAD " sha=" OTHER, -1, "cannot use"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(comment_command) struct comment_command command = {0};
        struct error err;

        assert_int_equal(comment_parse(&command, cases[i].body, &err), cases[i].status);
        AUTO_FREE char *jobs = strv_join(&command.jobs, " ");
        if (cases[i].status < 0)
            assert_contains(err.text, cases[i].read);
        else
            assert_gives(
                xasprintf("%s|%s|%s", jobs, text_or(command.mode, ""), text_or(command.sha, "")),
                cases[i].read);
    }
}

static bool approves(const char *body, bool fork, bool open)
{
    AUTO(comment_command) struct comment_command command = {0};
    char head[] = HEAD;
    struct pull_request pull = {.number = 1, .open = open, .fork = fork, .head = head};

    assert_int_equal(comment_parse(&command, body, NULL), 1);
    return comment_approves(&command, &pull, NULL);
}

TEST(a_fork_is_approved_by_its_whole_head_alone)
{
    assert_true(approves("/slurm-ci run", false, true));
    assert_true(approves("/slurm-ci run sha=1111111", false, true));
    assert_true(approves("/slurm-ci run sha=" HEAD, true, true));
    assert_false(approves("/slurm-ci run", true, true));
    assert_false(approves("/slurm-ci run sha=1111111", true, true));
    assert_false(approves("/slurm-ci run sha=" OTHER, true, true));
    assert_false(approves("/slurm-ci run sha=" OTHER, false, true));
    assert_false(approves("/slurm-ci run", false, false));
}

static bool is_fork(const char *name, const char *payload)
{
    AUTO_JSON json_t *json = json_loads(payload, 0, NULL);
    AUTO(workflow_event) struct workflow_event event = {0};
    struct event_source source = {name, OTHER, "refs/heads/main", json};

    assert_int_equal(workflow_event_read(&event, &source, NULL), 0);
    assert_string_equal(event.commit, HEAD);
    assert_false(event.default_branch);
    return event.fork;
}

#define PULL(head_repository)                                                                      \
    "{\"pull_request\": {\"number\": 1, \"base\": {\"ref\": \"main\", \"repo\": {\"id\": 5}},"     \
    "\"head\": {\"sha\": \"" HEAD "\", \"repo\": " head_repository "}}}"
#define RUN(head_repository)                                                                       \
    "{\"repository\": {\"id\": 5}, \"workflow_run\": {\"head_sha\": \"" HEAD "\","                 \
    "\"head_branch\": \"main\", \"head_repository\": " head_repository "}}"

TEST(a_head_in_another_or_a_deleted_repository_is_a_fork)
{
    static const char *const names[] = {"pull_request", "pull_request_target",
                                        "pull_request_review"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        assert_false(is_fork(names[i], PULL("{\"id\": 5, \"fork\": true}")));
        assert_true(is_fork(names[i], PULL("{\"id\": 6}")));
        assert_true(is_fork(names[i], PULL("null")));
    }
    assert_false(is_fork("workflow_run", RUN("{\"id\": 5}")));
    assert_true(is_fork("workflow_run", RUN("{\"id\": 6}")));
    assert_true(is_fork("workflow_run", RUN("null")));
}

static struct job_result *add_job(struct result *result, enum verdict verdict)
{
    struct job_result *job = shape_push(&job_result_shape, &result->jobs);

    job->name = xstrdup("gpu");
    job->state = verdict == VERDICT_NONE ? STATE_QUEUED : STATE_FINISHED;
    job->verdict = verdict;
    return job;
}

static char *posted(const struct result *result)
{
    AUTO(view) struct view view = {0};
    AUTO(check_text) struct check_text text = {0};

    view_open(&view, result, "gpu");
    check_text_make(&text, &view, &(struct plan){0});
    return xasprintf("%s: %s %s", text.name, text.phase, commit_state_names[text.state]);
}

TEST(only_a_pass_is_a_success_and_a_cluster_fault_is_no_failure)
{
    static const char *const expected[VERDICT_COUNT] = {
        [VERDICT_NONE] = "slurm-ci/gpu: queued pending",
        [VERDICT_REFUSED] = "slurm-ci/gpu: action_required error",
        [VERDICT_FAILED] = "slurm-ci/gpu: failure failure",
        [VERDICT_OUT_OF_MEMORY] = "slurm-ci/gpu: failure failure",
        [VERDICT_TIMEOUT] = "slurm-ci/gpu: timed_out failure",
        [VERDICT_CANCELLED] = "slurm-ci/gpu: cancelled error",
        [VERDICT_INFRASTRUCTURE] = "slurm-ci/gpu: action_required error",
        [VERDICT_PASSED] = "slurm-ci/gpu: success success",
        [VERDICT_SKIPPED] = "slurm-ci/gpu: cancelled error",
    };

    for (enum verdict verdict = VERDICT_NONE; verdict < VERDICT_COUNT; verdict++) {
        AUTO(result) struct result result = {0};

        add_job(&result, verdict);
        assert_gives(posted(&result), expected[verdict]);
    }
}

TEST(a_run_that_ends_before_its_job_leaves_nothing_pending)
{
    AUTO(result) struct result result = {.state = STATE_FINISHED, .verdict = VERDICT_REFUSED};

    add_job(&result, VERDICT_NONE);
    assert_gives(posted(&result), "slurm-ci/gpu: action_required error");
}

TEST(the_name_tells_runs_of_one_commit_apart)
{
    AUTO(result) struct result result = {0};
    struct job_result *job = add_job(&result, VERDICT_FAILED);

    job->allow_failure = true;
    job->target = xstrdup("v100");
    result.mode = xstrdup("smoke");
    assert_gives(posted(&result), "slurm-ci/gpu (v100): neutral success");
    replace(&result.mode, xstrdup("full"));
    result.origin.name = xstrdup("after");
    assert_gives(posted(&result), "slurm-ci/gpu (after, v100, full): neutral success");

    replace(&result.origin.name, xasprintf("%0300d", 1));
    AUTO_FREE char *first = posted(&result);
    replace(&result.origin.name, xasprintf("%0300d", 2));
    AUTO_FREE char *second = posted(&result);
    assert_string_not_equal(first, second);
    assert_true(strlen(first) < 255);
}

TEST(annotations_stay_inside_the_repository_and_one_request)
{
    static const char *const files[] = {"/usr/include/x.h", "../x.c", "a/../../x.c", NULL};
    AUTO(result) struct result result = {0};
    AUTO(view) struct view view = {0};
    struct job_result *job = add_job(&result, VERDICT_FAILED);

    for (size_t i = 0; i < 60; i++) {
        struct test_case *test = shape_push(&test_case_shape, &job->failed_tests);

        test->name = xasprintf("%0254d\xc3\xa9", 0);
        test->file = xstrdup(i < COUNT_OF(files) ? files[i] : "src/x.c");
        test->line = (long)i + 1;
    }
    view_open(&view, &result, "gpu");
    AUTO_JSON json_t *annotations = check_text_annotations(&view);
    assert_int_equal(json_array_size(annotations), 50);
    assert_int_equal(json_count_at(json_array_get(annotations, 0), "start_line"), 5);
    assert_int_equal(strlen(json_text_at(json_array_get(annotations, 0), "title")), 254);
}

TEST(reading_what_another_process_has_sent_keeps_the_lock_and_the_folder)
{
    AUTO(sent) struct sent first = {.folder = "sent"};
    AUTO(sent) struct sent second = {.folder = "sent"};

    assert_true(sent_lock(&first));
    sent_entry(&first, "slurm-ci/gpu")->check = 7;
    sent_save(&first);
    sent_unlock(&first);

    assert_true(sent_lock(&second));
    assert_int_equal(sent_entry(&second, "slurm-ci/gpu")->check, 7);
    assert_true(file_exists("sent/lock"));
    sent_unlock(&second);
    assert_false(file_exists("sent/lock"));
    assert_true(sent_lock(&second));
    sent_unlock(&second);
}

UNIT_TESTS(github,
           cmocka_unit_test(reading_what_another_process_has_sent_keeps_the_lock_and_the_folder),
           cmocka_unit_test(an_origin_is_scheme_host_and_port),
           cmocka_unit_test(the_next_page_is_found_among_links),
           cmocka_unit_test(a_remote_on_the_server_names_its_repository),
           cmocka_unit_test(each_host_follows_from_the_other),
           cmocka_unit_test(a_site_keeps_its_token_for_its_own_host),
           cmocka_unit_test(a_comment_is_a_command_only_on_its_first_line),
           cmocka_unit_test(a_fork_is_approved_by_its_whole_head_alone),
           cmocka_unit_test(a_head_in_another_or_a_deleted_repository_is_a_fork),
           cmocka_unit_test(only_a_pass_is_a_success_and_a_cluster_fault_is_no_failure),
           cmocka_unit_test(a_run_that_ends_before_its_job_leaves_nothing_pending),
           cmocka_unit_test(the_name_tells_runs_of_one_commit_apart),
           cmocka_unit_test(annotations_stay_inside_the_repository_and_one_request))
