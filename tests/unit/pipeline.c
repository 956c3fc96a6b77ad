/* The keys that tie jobs together: defaults, needs, export, and the warnings about variables. */
#include <string.h>

#include "base/buf.h"
#include "base/text.h"
#include "plan/compare.h"
#include "plan/resources.h"
#include "plan/shared_paths.h"
#include "planning.h"
#include "unit.h"

#define THREE "jobs:\n  build: {steps: x}\n  test-a: {steps: x}\n  test-b: {steps: x}\n"
#define NEEDING(needs) THREE "  test-sum: {steps: x, needs: " needs "}\n"
#define JOB(keys) "jobs:\n  a: {steps: x, " keys "}\n"

/* That list of the plan's last job, or the error. */
#define LAST(list, jobs, site) last_list(offsetof(struct job, list), jobs, site)

static const char *last_list(size_t offset, const char *jobs, const char *site)
{
    static struct error text;
    AUTO(plan) struct plan plan = {0};

    if (planning_make(&plan, jobs, site, NULL, &text) < 0)
        return text.text;
    const char *job = (const char *)&plan.jobs.items[plan.jobs.count - 1];
    AUTO_FREE char *list = strv_join((const void *)(job + offset), " ");
    (fail)(&text, "%s", list);
    return text.text;
}

TEST(the_files_defaults_lie_between_the_target_and_the_job)
{
    const char *site = "targets: {t: {slurm: {qos: t, mem: 1G, comment: t}, queue-timeout: 1h}}";
    const char *jobs = "defaults: {target: t, slurm: {mem: 2G, comment: d}, steps: x, retries: 1}\n"
                       "fail-fast: yes\n"
                       "jobs:\n"
                       "  a:\n"
                       "  b: {slurm: {comment: b}, retries: null, always: on, queue-timeout: 2m}\n";
    AUTO(plan) struct plan plan = {0};

    assert_string_equal(planned(jobs, site, NULL),
                        "a comment=d mem=2G qos=t; b comment=b mem=2G qos=t");
    planning_must(&plan, jobs, site, REQUEST(.container = "image"));
    const struct job *a = plan.jobs.items, *b = a + 1;
    assert_true(plan.fail_fast && a->retries == 1 && a->queue_timeout == 3600 && !a->always);
    assert_true(b->retries == UNKNOWN && b->queue_timeout == 120 && b->always);
    assert_string_equal(b->container, "image");
    assert_contains(planned(jobs, site, REQUEST(.container = "")), "name is empty");
    assert_contains(planned("defaults: {step: x}\n" THREE, NULL, NULL), "line 1: unknown key");
    assert_contains(planned(JOB("queue-timeout: 0s"), NULL, NULL), "longer than 0s");
    assert_contains(planned(THREE, "defaults: {retries: 1}", NULL), "unknown key 'retries'");
}

TEST(patterns_in_needs_stand_for_the_other_jobs_that_they_match)
{
    static const char *const cases[][2] = {
        {NEEDING("'test*'"), "test-a test-b"},
        {NEEDING("[test-b, '*', test-b]"), "build test-a test-b"},
        {NEEDING("['*', '!test-?', 'test-[b]']"), "build test-b"},
        {NEEDING("'tset*'"), "line 5: 'needs': 'tset*' matches no other job"},
        {NEEDING("'test-s*'"), "line 5: 'needs': 'test-s*' matches no other job"},
        {NEEDING("'!build'"),
         "line 5: 'needs': '!build' matches none of the jobs before it in the list"},
        {NEEDING("[build, '!b*']"), "line 5: 'needs': its patterns leave no job"},
        {NEEDING("'build/*'"),
         "line 5: 'needs': 'build/*' matches no other job; it cannot choose variants or shards"},
        {"defaults: {needs: 'b*'}\n" THREE, "build"},
        {"jobs:\n  a: {steps: x, needs: '*'}\n  b: {steps: x, needs: '*'}\n",
         "line 3: 'needs': these jobs need each other in a cycle: a -> b -> a"},
        {THREE "  far: {steps: x, sites: far}\n  z: {steps: x, needs: [build, '*a*']}\n",
         "build test-a"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *got = LAST(needs, cases[i][0], NULL);
        const char *line = strstr(got, "line ");

        assert_string_equal(line ? line : got, cases[i][1]);
    }
    assert_contains(planned(JOB("sites: far") "  z: {steps: x, needs: 'a*'}\n", NULL, NULL),
                    "whose 'sites' leaves it out");
    assert_string_equal(planned(NEEDING("'t*b'"), NULL, REQUEST(.jobs = WORDS("test-sum"))),
                        "test-b; test-sum");
}

TEST(a_long_chain_with_long_names_is_planned_and_checked)
{
    AUTO(buf) struct buf jobs = {0};
    AUTO(buf) struct buf heard = {0};
    AUTO(plan) struct plan plan = {0};
    struct notifier notifier = {planning_hear, &heard};

    buf_puts(&jobs, "defaults: {steps: {run: x, junit: same.xml}}\njobs:\n  j0:\n");
    for (int i = 1; i < 998; i++)
        buf_printf(&jobs, "  j%d: {needs: j%d}\n", i, i - 1);
    buf_puts(&jobs, "  apart: {needs: j996}\n");
    buf_printf(&jobs, "  %0200d: {needs: '*', variants: {%0200d: , %0200d: }}\n", 0, 1, 2);
    planning_must(&plan, jobs.data, NULL, NULL);
    const struct job *last = &plan.jobs.items[plan.jobs.count - 1];
    assert_int_equal(last->needs.count, 999);
    assert_true(strlen(last->workspace) < 240 && !text_same(last->workspace, last[-1].workspace));
    plan_warn_of_shared_paths(&plan, &notifier);
    assert_true(text_starts(buf_text(&heard), "jobs 'j997' and 'apart' may run at the same time"));
    assert_ptr_equal(strchr(heard.data, '\n'), heard.data + heard.length - 1);

    AUTO_FREE char *too_long = xasprintf("jobs: {%0201d: {steps: x}}", 0);
    assert_contains(planned(too_long, NULL, NULL), "at most 200 characters");
}

TEST(the_budget_counts_every_try_and_a_comparison_never_fails_fast)
{
    const char *jobs = "fail-fast: true\n" JOB("slurm: {gpus: 2, time: 1h}, retries: 2");
    AUTO(plan) struct plan plan = {0};
    AUTO(site) struct site site = {0};

    planning_must(&plan, jobs, "limits: {gpu-hours-per-run: 6}", NULL);
    assert_true(plan_gpu_hours(&plan) == 6);
    assert_contains(planned(jobs, "limits: {gpu-hours-per-run: 5}", NULL),
                    "with its 'retries': it could cost 6 GPU-hours");
    assert_int_equal(site_load_file(&site, NULL, NULL), 0);
    assert_int_equal(plan_compare(&plan, 1, &site, NULL), 0);
    assert_false(plan.fail_fast);
}

TEST(exports_are_ordered_by_use_and_laid_over_each_other)
{
    const char *site = "defaults: {export: {PATH: '/site:$PATH', OUT: $SCRATCH/o, OLD: $X}}";
    static const char *const cases[][2] = {
        {JOB("export: {PATH: '$BIN:$PATH', BIN: ~/bin, OLD: null}"),
         "BIN=$HOME/bin PATH=/site:$PATH PATH=$BIN:$PATH OUT=$SCRATCH/o"},
        {JOB("export: {PATH: /only, OLD: '${OLD}x'}, env: {OUT: $literal, OLD: y}"),
         "PATH=/only OLD=${OLD}x"},
        {JOB("export: null"), ""},
    };
    static const char *const errors[][2] = {
        {JOB("export: {A: $B, B: $C, C: $A}"), "builds A and C from each other"},
        {JOB("export: {A: $(date)}"), "line 2: 'A': only $NAME and ${NAME} expand"},
        {JOB("export: {A: '${B:-c}'}"), "belongs in 'setup'"},
        {JOB("export: {A: '${{ github.sha }}'}"), "write $SLURM_CI_COMMIT"},
        {JOB("export: {SLURM_CI_OUT: x}"), "sets this variable itself"},
        {JOB("export: [A=b]"), "expected 'key: value' entries"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(LAST(exports, cases[i][0], site), cases[i][1]);
    for (size_t i = 0; i < COUNT_OF(errors); i++)
        assert_contains(planned(errors[i][0], NULL, NULL), errors[i][1]);
}

static char *warnings(const char *jobs, const char *site)
{
    struct buf heard = {0};
    AUTO(plan) struct plan plan = {0};

    planning_must(&plan, jobs, site,
                  REQUEST(.every_job = true, .notifier = {planning_hear, &heard}));
    return buf_take(&heard);
}

TEST(check_says_what_to_write_for_what_will_not_expand)
{
    static const char *const cases[][2] = {
        {JOB("env: {P: '$HOME/bin'}"),
         "'jobs.yml', line 2: 'P': $HOME will not expand here; move "
         "it from 'env' to 'export', as in export: {P: \"$HOME/bin\"}"},
        {JOB("modes: {m: {env: {N: $(nproc)}}}"), "write export N=\"$(nproc)\" in 'setup'"},
        {JOB("variants: {v: {steps: {run: x, env: {A: '${B}'}}}}"), "in the step's 'run'"},
        {JOB("container: $IMAGE"), "--container"},
        {JOB("container: '${{ needs.image.outputs.tag }}'"), "--container"},
        {JOB("modules: [gcc, cuda/$V]"), "'modules': $V will not expand"},
        {JOB("slurm: {account: $PROJECT}"), "'account': $PROJECT will not expand"},
        {JOB("env: {C: '${{github.sha}}'}"), "$SLURM_CI_COMMIT in 'export' rather than 'env'"},
        {JOB("setup: 'T=${{ secrets.HF }}'"), "--secret HF"},
        {"defaults: {steps: 'echo ${{ inputs.x }}'}\n" THREE, "line 1: 'steps': only a workflow"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *said = warnings(cases[i][0], NULL);

        assert_contains(said, cases[i][1]);
        assert_ptr_equal(strchr(said, '\n'), said + strlen(said) - 1);
    }
    AUTO_FREE char *of_site = warnings(THREE, "targets: {t: {env: {TMPDIR: $SCRATCH}}}");
    assert_contains(of_site, "site.yml', line 1: 'TMPDIR': $SCRATCH will not expand");
    AUTO_FREE char *none =
        warnings("jobs:\n  env: {steps: echo $A, artifacts: $B, export: {C: $D}, "
                 "env: {RPATH: $ORIGIN/lib, RE: ^a$, COST: $5}}\n",
                 NULL);
    assert_string_equal(none, "");
}

UNIT_TESTS(pipeline, cmocka_unit_test(the_files_defaults_lie_between_the_target_and_the_job),
           cmocka_unit_test(patterns_in_needs_stand_for_the_other_jobs_that_they_match),
           cmocka_unit_test(a_long_chain_with_long_names_is_planned_and_checked),
           cmocka_unit_test(the_budget_counts_every_try_and_a_comparison_never_fails_fast),
           cmocka_unit_test(exports_are_ordered_by_use_and_laid_over_each_other),
           cmocka_unit_test(check_says_what_to_write_for_what_will_not_expand))
