#include "unit.h"

#include "cmd/options.h"
#include "launch/command_text.h"

static char *json_after(const char *setting)
{
    AUTO(request) struct request request = {0};
    AUTO(strv) struct strv settings = {0};

    request_init(&request);
    strv_split(&settings, setting, " ");
    assert_int_equal(request_apply(&request, &settings, NULL), 0);
    strv_clear(&request.settings);
    return shape_format(&request_shape, &request, SHAPE_PRIVATE);
}

TEST(every_resource_and_job_option_changes_a_request)
{
    const struct option_spec *tables[] = {resource_options, job_options};
    AUTO(strv) struct strv seen = {0};

    strv_push_owned(&seen, json_after(""));
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct option_spec *option = tables[i]; option->name; option++) {
            AUTO_FREE char *setting =
                xasprintf("--%s%s", option->name, option->kind == OPTION_FLAG ? "" : "=5m");
            AUTO_FREE char *json = json_after(setting);

            assert_false(strv_has(&seen, json));
            strv_push(&seen, json);
        }
    }
}

TEST(a_request_comes_back_whole_from_its_json_however_it_was_typed)
{
    AUTO_FREE char *json = json_after("--time=5 --env=A=1 --partition=p --env=B --time=6");
    AUTO_FREE char *same = json_after("--partition=p --time=6 --env=A=1 --env=B");
    AUTO(request) struct request request = {0};

    assert_string_equal(json, same);
    assert_int_equal(shape_parse(&request_shape, &request, json, NULL), 0);
    assert_string_equal(strmap_get(&request.slurm, "time"), "6");
    assert_int_equal(request.env.count, 2);
    assert_int_equal(request.queue_timeout, UNKNOWN);
}

TEST(an_unknown_setting_is_refused)
{
    AUTO(request) struct request request = {0};
    AUTO(strv) struct strv settings = {0};

    strv_push(&settings, "--timely=5");
    assert_int_equal(request_apply(&request, &settings, NULL), -1);
}

TEST(the_command_text_has_no_value_of_a_variable)
{
    AUTO(strv) struct strv options = {0};
    AUTO(strv) struct strv command = {0};

    strv_push_all(&options, "--env=A=secret", "--detach", "--sbatch=-w a", "--snapshot", NULL);
    strv_push_all(&command, "echo", "a b", NULL);
    AUTO_FREE char *text = command_text("submit", &options, &(struct strv){0}, &command);
    assert_string_equal(text, "slurm-ci submit --env A --sbatch='-w a' --snapshot -- echo 'a b'");
}

UNIT_TESTS(request, cmocka_unit_test(every_resource_and_job_option_changes_a_request),
           cmocka_unit_test(a_request_comes_back_whole_from_its_json_however_it_was_typed),
           cmocka_unit_test(an_unknown_setting_is_refused),
           cmocka_unit_test(the_command_text_has_no_value_of_a_variable))
