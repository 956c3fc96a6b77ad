#include <string.h>

#include "base/buf.h"
#include "base/text.h"
#include "planning.h"
#include "unit.h"

TEST(a_command_is_one_job_with_one_step)
{
    AUTO(plan) struct plan plan = {0};

    planning_must(&plan, NULL, "defaults: {modules: old, infra-retries: 3}",
                  REQUEST(.command = WORDS("echo", "a b", "$x"), .modules = WORDS("new"),
                          .junit = WORDS("j.xml"), .min_tests = "2", .artifacts = WORDS("*.log")));
    const struct job *job = plan.jobs.items;
    assert_true(plan.jobs.count == 1 && job->steps.count == 1 && job->modules.count == 1);
    assert_string_equal(job->name, "test");
    assert_string_equal(job->steps.items->name, "test");
    assert_string_equal(job->steps.items->argv.items[1], "a b");
    assert_string_equal(job->steps.items->min_tests, "2");
    assert_string_equal(job->modules.items[0], "new");
    assert_string_equal(job->artifacts.items[0], "*.log");
    assert_int_equal(job->infra_retries, 3);
    assert_contains(planned(NULL, NULL, REQUEST(.command = WORDS("x"), .min_tests = "1")),
                    "give --junit too");
}

TEST(a_mode_is_laid_over_the_jobs_that_have_it)
{
    const char *jobs = "jobs:\n"
                       "  a: {steps: x, slurm: {nodes: 1, qos: q, mem: 1G},\n"
                       "      modes: {full: {slurm: {nodes: 8, qos: null}}}}\n"
                       "  b: {steps: x}\n";

    assert_string_equal(planned(jobs, NULL, NULL), "a mem=1G nodes=1 qos=q; b");
    assert_string_equal(planned(jobs, NULL, REQUEST(.mode = "full")), "a mem=1G nodes=8; b");
    assert_contains(planned(jobs, NULL, REQUEST(.mode = "ful")), "did you mean 'full'");
    assert_string_equal(planned(jobs, NULL, REQUEST(.mode = "other", .mode_optional = true)),
                        "a mem=1G nodes=1 qos=q; b");
}

TEST(variants_and_shards_are_a_job_each)
{
    AUTO(plan) struct plan plan = {0};
    const char *jobs = "jobs:\n"
                       "  a: {steps: x, shards: [p, q], variants: {u: , v: {shards: null}},\n"
                       "      modes: {full: {variants: {w: {shards: 2}}}}}\n";

    assert_string_equal(planned(jobs, NULL, NULL), "a/u/p@a-u; a/u/q@a-u; a/v@a-v");
    assert_string_equal(planned(jobs, NULL, REQUEST(.mode = "full")), "a/w/0@a-w; a/w/1@a-w");
    assert_string_equal(planned(jobs, NULL, REQUEST(.jobs = WORDS("a/v"))), "a/v@a-v");
    assert_contains(planned(jobs, NULL, REQUEST(.jobs = WORDS("a/u/z"))), "unknown job 'a/u/z'");
    planning_must(&plan, jobs, NULL, REQUEST(.jobs = WORDS("a/u/q")));
    const struct job *job = plan.jobs.items;
    assert_true(plan.jobs.count == 1 && job->shard == 1 && job->shards == 2);
    assert_string_equal(job->shard_name, "q");
    assert_string_equal(job->group, "a/u");
    assert_string_equal(job->base, "a");
    assert_string_equal(job->variant, "u");
}

TEST(a_named_or_needed_job_ignores_its_events)
{
    const char *jobs = "jobs:\n"
                       "  test: {steps: x, needs: build, on: push}\n"
                       "  build: {steps: x, needs: fetch, on: manual}\n"
                       "  fetch: {steps: x, on: schedule}\n"
                       "  big: {steps: x, on: manual}\n";
    struct event push = {.name = "push"};
    struct event other = {.name = "merge_group"};

    assert_string_equal(planned(jobs, NULL, REQUEST(.event = &push)), "test; build; fetch");
    assert_string_equal(planned(jobs, NULL, REQUEST(.event = &other)), "");
    assert_string_equal(planned(jobs, NULL, NULL), "test; build; fetch");
    assert_string_equal(
        planned(jobs, NULL, REQUEST(.event = &other, .jobs = WORDS("big", "build"))),
        "build; fetch; big");
}

TEST(a_mode_or_a_variant_replaces_the_events)
{
    const char *jobs = "jobs:\n"
                       "  a: {steps: x, on: {push: }, variants: {s: , l: {on: {schedule: }}},\n"
                       "      modes: {full: {on: null}}}\n";
    struct event push = {.name = "push"};
    struct event night = {.name = "schedule"};

    assert_string_equal(planned(jobs, NULL, REQUEST(.event = &push)), "a/s@a-s");
    assert_string_equal(planned(jobs, NULL, REQUEST(.event = &night)), "a/l@a-l");
    assert_string_equal(planned(jobs, NULL, REQUEST(.event = &night, .mode = "full")),
                        "a/s@a-s; a/l@a-l");
}

TEST(a_variant_shares_the_copy_of_its_namesake)
{
    AUTO(buf) struct buf heard = {0};

    assert_string_equal(planned("jobs:\n"
                                "  t: {steps: x, needs: [b, c], variants: {u: }}\n"
                                "  c: {steps: x, needs: b, variants: {u: }}\n"
                                "  b: {steps: x, variants: {u: , v: }}\n"
                                "  z: {steps: x, needs: b}\n",
                                NULL, REQUEST(.notifier = {planning_hear, &heard})),
                        "t/u@b-u; c/u@b-u; b/u@b-u; b/v@b-v; z");
    assert_true(text_starts(buf_text(&heard), "job 'z' waits for 'b' but does not see its files"));
    assert_contains(planned("jobs:\n"
                            "  b: {steps: x, variants: {u: }}\n"
                            "  c: {steps: x, variants: {u: }}\n"
                            "  t: {steps: x, needs: [b, c], variants: {u: }}\n",
                            NULL, NULL),
                    "line 4: 'needs': 't/u' cannot share the files of both 'b/u' and 'c/u'");
}

TEST(junit_from_the_command_line_goes_to_the_step_that_tests)
{
    AUTO(plan) struct plan plan = {0};

    planning_must(&plan,
                  "jobs:\n"
                  "  build: {steps: make}\n"
                  "  a: {needs: build, steps: [x, y, {run: tidy, always: true}]}\n"
                  "  b: {steps: [{run: x, junit: old.xml}, y]}\n",
                  NULL, REQUEST(.junit = WORDS("new.xml"), .min_tests = "3"));
    const struct job *jobs = plan.jobs.items;
    assert_int_equal(jobs[0].steps.items[0].junit.count, 0);
    assert_string_equal(jobs[1].steps.items[1].min_tests, "3");
    assert_string_equal(jobs[2].steps.items[0].junit.items[0], "new.xml");
    assert_null(jobs[2].steps.items[1].min_tests);
}

enum {
    LAYERS = 5, /* defaults, target, job, mode, variant */
    KEYS = 3
};

/* Writes random entries of a map, and lays them over `model`. */
static void random_map(struct buf *out, const char *name, const char *const keys[KEYS], int layer,
                       struct strmap *model, uint64_t *seed)
{
    if (unit_random(seed, 10) == 0) {
        buf_printf(out, "%s: null, ", name);
        strmap_clear(model);
        return;
    }
    buf_printf(out, "%s: {", name);
    for (int i = 0; i < KEYS; i++) {
        unsigned roll = unit_random(seed, 5);
        AUTO_FREE char *value = roll ? xasprintf("v%d", layer) : NULL;

        if (roll < 3) {
            buf_printf(out, "%s: %s, ", keys[i], text_or(value, "null"));
            strmap_set(model, keys[i], value);
        }
    }
    buf_puts(out, "}, ");
}

static void random_layer(struct buf *out, int layer, struct job *model, uint64_t *seed)
{
    static const char *const memory[] = {"mem", "mem-per-cpu", "mem-per-gpu"};
    static const char *const variables[] = {"A", "B", "C"};
    const char *const options[] = {"qos", "account", memory[unit_random(seed, 3)]};
    AUTO_FREE char *mark = xasprintf("v%d", layer);

    random_map(out, "env", variables, layer, &model->env, seed);
    random_map(out, "slurm", options, layer, &model->slurm, seed);
    for (int i = 0; i < 3 && text_same(strmap_get(&model->slurm, options[2]), mark); i++)
        if (memory[i] != options[2])
            strmap_set(&model->slurm, memory[i], NULL);
    unsigned roll = unit_random(seed, 4);
    if (roll > 1)
        return;
    buf_printf(out, "setup: %s, modules: %s, ", roll ? mark : "null", roll ? mark : "[]");
    replace(&model->setup, roll ? xstrdup(mark) : NULL);
    strv_clear(&model->modules);
    if (roll)
        strv_push(&model->modules, mark);
}

static void assert_same_map(const struct strmap *actual, const struct strmap *expected)
{
    assert_int_equal(actual->count, expected->count);
    VEC_EACH (pair, expected)
        assert_true(text_same(strmap_get(actual, pair->key), pair->value));
}

TEST(in_random_layers_maps_merge_and_the_later_wins)
{
    uint64_t seed = 20261225;

    for (int round = 0; round < 300; round++) {
        struct buf layers[LAYERS] = {0};
        AUTO(job) struct job model = {0};
        AUTO(plan) struct plan plan = {0};
        struct plan_request request = {.mode = "m", .target = "t"};
        struct strv from_line = WORDS("--qos=line");

        for (int i = 0; i < LAYERS; i++)
            random_layer(&layers[i], i, &model, &seed);
        if (unit_random(&seed, 2)) {
            request.sbatch = from_line;
            strmap_set(&model.slurm, "qos", "line");
        }
        AUTO_FREE char *site =
            xasprintf("targets: {t: {%s}}\ndefaults: {%s}\n", layers[1].data, layers[0].data);
        AUTO_FREE char *jobs =
            xasprintf("jobs: {a: {variants: {v: {%s}}, modes: {m: {%s}}, %s steps: x}}",
                      layers[4].data, layers[3].data, layers[2].data);
        planning_must(&plan, jobs, site, &request);
        const struct job *job = plan.jobs.items;
        assert_same_map(&job->env, &model.env);
        assert_same_map(&job->slurm, &model.slurm);
        assert_true(text_same(job->setup, model.setup));
        assert_int_equal(job->modules.count, model.modules.count);
        assert_true(!model.setup || strv_has(&job->modules, model.setup));
        for (int i = 0; i < LAYERS; i++)
            buf_clear(&layers[i]);
    }
}

UNIT_TESTS(planner, cmocka_unit_test(a_command_is_one_job_with_one_step),
           cmocka_unit_test(a_mode_is_laid_over_the_jobs_that_have_it),
           cmocka_unit_test(variants_and_shards_are_a_job_each),
           cmocka_unit_test(a_named_or_needed_job_ignores_its_events),
           cmocka_unit_test(a_mode_or_a_variant_replaces_the_events),
           cmocka_unit_test(a_variant_shares_the_copy_of_its_namesake),
           cmocka_unit_test(junit_from_the_command_line_goes_to_the_step_that_tests),
           cmocka_unit_test(in_random_layers_maps_merge_and_the_later_wins))
