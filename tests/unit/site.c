#include <math.h>

#include "base/dir.h"
#include "base/text.h"
#include "planning.h"
#include "unit.h"

static const char *on_site(const char *site, const char *keys)
{
    AUTO_FREE char *jobs = xasprintf("jobs:\n  a: {steps: x, %s}\n", keys);

    return planned(jobs, site, NULL);
}

static const char *publish_error(const char *keys)
{
    static struct error err;
    AUTO(site) struct site site = {0};
    AUTO_FREE char *text = xasprintf("publish: {%s}\n", keys);

    unit_write("site.yml", text);
    return site_load_file(&site, "site.yml", &err) < 0 ? err.text : "fine";
}

TEST(publish_needs_a_command_and_a_plain_address_for_each_run)
{
    static const char *const cases[][2] = {
        {"run: x, url: 'https://h/~ci/$SLURM_CI_REPOSITORY/${SLURM_CI_RUN}/'", "fine"},
        {"run: x, url: 'http://[::1]:80/$SLURM_CI_RUN', timeout: 1h", "fine"},
        {"run: x", "needs both 'run' and 'url'"},
        {"url: 'https://h/$SLURM_CI_RUN'", "needs both 'run' and 'url'"},
        {"run: x, url: 'https://h/$SLURM_CI_RUN', timeout: 0s", "1s or more"},
        {"run: x, url: 'https://h/$SLURM_CI_COMMIT'", "must have $SLURM_CI_RUN"},
        {"run: x, url: 'https://h/$USER/$SLURM_CI_RUN'", "only $SLURM_CI_RUN"},
        {"run: x, url: 'file:///$SLURM_CI_RUN'", "expected an http"},
        {"run: x, url: 'https:///$SLURM_CI_RUN'", "expected an http"},
        {"run: x, url: 'https://me:pw@h/$SLURM_CI_RUN'", "expected an http"},
        {"run: x, url: 'https://h/$SLURM_CI_RUN#top'", "expected an http"},
        {"run: x, url: 'https://h/a (b)/$SLURM_CI_RUN'", "expected an http"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(publish_error(cases[i][0]), cases[i][1]);
}

TEST(every_key_of_the_site_file_is_read)
{
    AUTO(site) struct site site = {0};
    AUTO(plan) struct plan plan = {0};
    AUTO_FREE char *key = path_absolute("etc/key.pem");
    AUTO_FREE char *home = xstrdup(text_or(getenv("HOME"), "/"));
    struct error err;

    unit_write("etc/site.yml",
               "limits: {nodes: 8, gpus: 32, time: '6:00:00', gpu-hours-per-run: 0.5,\n"
               "         gpu-hours-per-day: 300}\n"
               "min-query-interval: 5s\npoll-interval: 250ms\nfile-delay: 0s\nkeep: 7d\n"
               "avoid-failed-nodes: 2h\ncontroller-timeout: 1m\ncontainer-runtime: pyxis\n"
               "github: {token-file: ~/token, app-id: 012, key-file: key.pem, ca-file: /ca,\n"
               "         api-url: 'https://h/api', server-url: 'https://h'}\n"
               "repositories:\n"
               "  o/.n: {branches: dev, pull-requests: true, tracking-issue: true, url: /git}\n"
               "  o/bare:\n");
    setenv("HOME", "/home/ci", 1);
    assert_int_equal(site_load_file(&site, "etc/site.yml", &err), 0);
    setenv("HOME", home, 1);
    assert_true(site.limits.nodes == 8 && site.limits.gpus == 32 && site.limits.time == 21600);
    assert_true(site.limits.gpu_hours_per_run == 0.5 && site.limits.gpu_hours_per_day == 300);
    assert_true(site.min_query_interval == 5 && site.poll_interval == 0.25 && !site.file_delay);
    assert_true(site.keep == 604800 && site.avoid_failed_nodes == 7200);
    assert_int_equal(site.controller_timeout, 60);
    assert_string_equal(site.github.token_file, "/home/ci/token");
    assert_string_equal(site.github.key_file, key);
    assert_string_equal(site.github.ca_file, "/ca");
    assert_string_equal(site.github.app_id, "012");
    assert_string_equal(site.github.api_url, "https://h/api");
    assert_string_equal(site.github.server_url, "https://h");
    const struct repository *repositories = site.repositories.items;
    assert_string_equal(repositories[0].branches.items[0], "dev");
    assert_string_equal(repositories[0].url, "/git");
    assert_true(repositories[0].pull_requests && repositories[0].nightly_issue);
    assert_false(repositories[1].pull_requests || repositories[1].branches.count);
    assert_int_equal(plan_make(&plan, REQUEST(.command = WORDS("x")), &site, &err), 0);
    assert_int_equal(plan.container_runtime, RUNTIME_PYXIS);
}

TEST(an_empty_site_file_gives_the_defaults)
{
    AUTO(site) struct site site = {0};

    unit_write("empty.yml", "# nothing yet\nlimits:\nkeep: null\n");
    assert_int_equal(site_load_file(&site, "empty.yml", NULL), 0);
    assert_true(site.limits.nodes == UNKNOWN && isnan(site.limits.gpu_hours_per_day));
    assert_true(site.keep == 30 * 86400 && site.file_delay == 90 && !site.min_query_interval);
}

TEST(a_bad_site_file_says_where_and_why)
{
    static const char *const cases[][2] = {
        {"\nlimit: {}",
         "cannot read 'site.yml': line 2: unknown key 'limit' (did you mean 'limits'?)"},
        {"keep: 30", "'keep': '30' is not a duration"},
        {"poll-interval: 0s", "10ms or more"},
        {"limits: {gpu-hours-per-day: '1,5'}", "a number of GPU-hours"},
        {"limits: {nodes: -1}", "from 1 up"},
        {"container-runtime: docker", "known: apptainer, pyxis"},
        {"github: {app-id: 1}", "both 'app-id' and 'key-file'"},
        {"repositories: {dbcsr: }", "OWNER/NAME"},
        {"repositories: {o/..: }", "OWNER/NAME"},
        {"repositories: {o/a/b: }", "OWNER/NAME"},
        {"targets: {t: {steps: x}}", "unknown key 'steps'"},
        {"targets: {t: {slurm: {output: x}}}", "reserved"},
        {"targets: {t: {slurm-by-gpus: {4-1: {}}}}", "as in 4, 1-4 or 5+"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(on_site(cases[i][0], ""), cases[i][1]);
}

TEST(a_target_must_be_defined_once_any_is)
{
    const char *site = "defaults: {target: cpu}\ntargets: {cpu: , v100: {slurm: {partition: p}}}";

    assert_string_equal(on_site(site, "target: v100"), "a partition=p");
    assert_contains(on_site(site, "target: v10"), "unknown target 'v10' (did you mean 'v100'?)");
    assert_string_equal(on_site(site, "target: a100, on: manual"), "");
    assert_string_equal(on_site("defaults: {target: t}\ntargets: {t: {slurm: {qos: q}}}", ""),
                        "a qos=q");
    assert_string_equal(on_site("defaults: {slurm: {partition: x}}", "target: v100"),
                        "a partition=v100");
    assert_string_equal(
        planned("jobs: {a: {steps: x, target: a100}}", site, REQUEST(.target = "v100")),
        "a partition=p");
}

TEST(a_target_spells_the_gpus_as_its_site_does)
{
    static const char *const cases[][3] = {
        {"gpu-type: T", "gpus-per-node: 4", "a gpus-per-node=T:4"},
        {"gpu-type: T", "gres: 'nic,gpu'", "a gres=nic,gpu:T:1"},
        {"gpu-type: T", "gpus: 'U:2'", "a gpus=U:2"},
        {"gpu-type: T", "gpus-per-task: 1", "a gpus-per-task=T:1"},
        {"gpu-type: T, gpu-option: gres", "gpus-per-node: 2, gres: nic", "a gres=nic,gpu:T:2"},
        {"gpu-type: T, gpu-option: gres", "gres: nic", "a gres=nic"},
        {"gpu-option: gres", "gpus: 8, nodes: 2", "a gres=gpu:4 nodes=2"},
        {"gpu-option: gpus-per-node", "gres: 'gpu:U:2'", "a gpus-per-node=U:2"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *site = xasprintf("targets: {t: {%s}}", cases[i][0]);
        AUTO_FREE char *keys = xasprintf("target: t, slurm: {%s}", cases[i][1]);

        assert_string_equal(on_site(site, keys), cases[i][2]);
    }
    assert_contains(on_site("defaults: {gpu-option: gres}", "slurm: {gpus: 3, nodes: 2}"),
                    "does not divide evenly");
}

TEST(a_target_chooses_options_by_the_final_gpu_count)
{
    const char *site = "defaults: {slurm-by-gpus: {0: {qos: cpu}, 1-4: {qos: s}, 5+: {qos: l}}}";

    assert_string_equal(on_site(site, ""), "a qos=cpu");
    assert_string_equal(on_site(site, "slurm: {gpus: 4}"), "a gpus=4 qos=s");
    assert_string_equal(on_site(site, "slurm: {gpus: 5, qos: own}"), "a gpus=5 qos=own");
    assert_string_equal(planned("jobs: {a: {steps: x, slurm: {gres: 'gpu:4'}}}", site,
                                REQUEST(.sbatch = WORDS("-N2"))),
                        "a gres=gpu:4 nodes=2 qos=l");
}

TEST(the_limits_hold_for_the_most_that_a_run_could_take)
{
    static const char *const cases[][3] = {
        {"nodes: 2", "slurm: {nodes: 2}", "a nodes=2"},
        {"nodes: 2", "slurm: {nodes: 1-3}",
         "job 'a': it asks for 3 nodes, over the limit 'nodes: 2'"},
        {"gpus: 4", "slurm: {nodes: 2, gres: 'gpu:4'}", "8 GPUs, over the limit 'gpus: 4'"},
        {"time: 1h", "", "a time=01:00:00"},
        {"time: 1h", "slurm: {time: 61}", "1h01m, over the limit 'time: 1h00m'"},
        {"time: 1h", "slurm: {time: 0}", "unlimited time"},
        {"gpu-hours-per-run: 1", "slurm: {gpus: 1}", "needs a 'time'"},
        {"gpu-hours-per-day: 1", "slurm: {gpus: 1}", "needs a 'time'"},
        {"gpu-hours-per-run: 1", "slurm: {qos: cpu}", "a qos=cpu"},
        {"gpu-hours-per-run: 1", "slurm: {gpus: 1, time: 6}, shards: 10", "a/9 gpus=1"},
        {"gpu-hours-per-run: 1", "slurm: {gpus: 1, time: 6}, shards: 11", "cost 1.1 GPU-hours"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *site = xasprintf("limits: {%s}", cases[i][0]);

        assert_contains(on_site(site, cases[i][1]), cases[i][2]);
    }
}

UNIT_TESTS(site, cmocka_unit_test(every_key_of_the_site_file_is_read),
           cmocka_unit_test(publish_needs_a_command_and_a_plain_address_for_each_run),
           cmocka_unit_test(an_empty_site_file_gives_the_defaults),
           cmocka_unit_test(a_bad_site_file_says_where_and_why),
           cmocka_unit_test(a_target_must_be_defined_once_any_is),
           cmocka_unit_test(a_target_spells_the_gpus_as_its_site_does),
           cmocka_unit_test(a_target_chooses_options_by_the_final_gpu_count),
           cmocka_unit_test(the_limits_hold_for_the_most_that_a_run_could_take))
