#include <math.h>
#include <string.h>

#include "base/buf.h"
#include "planning.h"
#include "unit.h"

#define JOB(keys) "jobs:\n  a: {steps: x, " keys "}\n"
#define STEP(keys) "jobs:\n  a:\n    steps:\n      - {run: x, " keys "}\n"

static char *stored(const char *jobs)
{
    AUTO(plan) struct plan plan = {0};

    planning_must(&plan, jobs, NULL, NULL);
    return shape_format(&plan_shape, &plan, SHAPE_PRIVATE);
}

TEST(every_key_reaches_the_plan)
{
    AUTO(plan) struct plan plan = {0};

    planning_must(
        &plan,
        "jobs:\n"
        "  a:\n"
        "    target: v100\n"
        "    modules: [gcc/14, cuda mpi]\n"
        "    env:\n      A: 010\n      B: on\n      C: 1:30:00\n      D: 'null'\n      E:\n"
        "    setup: source x\n"
        "    prepare: ./fetch\n"
        "    prepare-timeout: 1h30m\n"
        "    container: image\n"
        "    artifacts: 'build/**'\n"
        "    allow-failure: true\n"
        "    infra-retries: 0\n"
        "    max-parallel: 3\n"
        "    steps:\n"
        "      - make\n"
        "      - name: test\n"
        "        run: ctest\n"
        "        launch: srun\n"
        "        timeout: 2m\n"
        "        always: yes\n"
        "        env: {F: g}\n"
        "        junit: $SLURM_CI_OUT/*.xml\n"
        "        expect:\n"
        "          min-tests: 2\n"
        "          max-skipped: $SKIP\n"
        "          gpu-used: true\n"
        "          values: {match: 'x (.*)', min: -1, max: 1d-15, count: 3, distinct: 2}\n"
        "        metrics:\n"
        "          rate: {match: 'r (.*)', better: higher, tolerance: 2.5%, min: 1}\n"
        "          fft: {file: b.json, benchmark: BM/8, field: cpu_time, better: lower}\n",
        NULL, NULL);
    const struct job *job = plan.jobs.items;
    const struct step *step = &job->steps.items[1];
    const struct value_check *value = step->values.items;
    const struct metric *metric = step->metrics.items;
    const char *const texts[][2] = {
        {plan.mode, "smoke"},
        {job->target, "v100"},
        {job->modules.items[2], "mpi"},
        {strmap_get(&job->env, "A"), "010"},
        {strmap_get(&job->env, "B"), "on"},
        {strmap_get(&job->env, "C"), "1:30:00"},
        {strmap_get(&job->env, "D"), "null"},
        {strmap_get(&job->env, "E"), ""},
        {job->setup, "source x"},
        {job->prepare, "./fetch"},
        {job->container, "image"},
        {job->artifacts.items[0], "build/**"},
        {job->steps.items[0].name, "step1"},
        {job->steps.items[0].run, "make"},
        {strmap_get(&step->env, "F"), "g"},
        {step->junit.items[0], "$SLURM_CI_OUT/*.xml"},
        {step->min_tests, "2"},
        {step->max_skipped, "$SKIP"},
        {value->match, "x (.*)"},
        {value->min, "-1"},
        {value->max, "1d-15"},
        {value->count, "3"},
        {value->distinct, "2"},
        {metric[0].name, "rate"},
        {metric[0].min, "1"},
        {metric[1].file, "b.json"},
        {metric[1].benchmark, "BM/8"},
        {metric[1].field, "cpu_time"},
    };
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_string_equal(texts[i][0], texts[i][1]);
    assert_int_equal(job->prepare_timeout, 5400);
    assert_true(job->allow_failure && job->infra_retries == 0 && job->max_parallel == 3);
    assert_true(step->srun && step->always && step->gpu_used && step->timeout == 120);
    assert_true(metric[0].better == BETTER_HIGHER && metric[0].tolerance == 0.025);
    assert_true(metric[1].better == BETTER_LOWER && isnan(metric[1].tolerance));
}

TEST(what_is_not_given_is_not_known)
{
    AUTO(plan) struct plan plan = {0};

    planning_must(&plan, JOB(), NULL, NULL);
    const struct job *job = plan.jobs.items;
    assert_string_equal(job->steps.items[0].name, "test");
    assert_int_equal(job->infra_retries, 1);
    assert_int_equal(job->prepare_timeout, UNKNOWN);
    assert_true(job->shard == UNKNOWN && job->shards == UNKNOWN && job->max_parallel == UNKNOWN);
    assert_true(job->steps.items[0].timeout == UNKNOWN && !job->slurm.count && !job->target);
}

TEST(a_step_may_have_spaces_in_its_name_and_want_no_tests)
{
    assert_string_equal(planned(STEP("name: Run tests, expect: {min-tests: 0}"), NULL, NULL), "a");
}

TEST(everyday_expressions_are_taken)
{
    static const char *const expressions[] = {
        "^ *([-+]?[0-9]+(\\.[0-9]*)?([eE][-+]?[0-9]{1,3})?) *$",
        "(^| )rate[[:space:]]*=\\s*([^] )]+)\\b",
        "^(ok|fine)$|^.{0,60}\\(real\\) ([a-z]+ ?)+",
    };

    for (size_t i = 0; i < COUNT_OF(expressions); i++) {
        AUTO_FREE char *jobs = xasprintf(STEP("metrics: {m: {match: '%s'}}"), expressions[i]);

        assert_string_equal(planned(jobs, NULL, NULL), "a");
    }
}

TEST(other_spellings_give_the_same_plan)
{
    static const char *const files[] = {
        "\xef\xbb\xbfjobs:\r\n  a:\r\n    modules: [m]\r\n    env: {A: b}\r\n    steps:\r\n"
        "      - run: |\r\n          x\r\n          y\r\n",
        "---\njobs: {a: {modules: m, env: {A: b}, steps: {run: \"x\\ny\\n\"}}}\n...\n---\n",
        "{\"jobs\": {\"a\": {\"modules\": [\"m\"], \"env\": {\"A\": \"b\"}, \"steps\": "
        "\"x\\ny\\n\"}}}",
        "x-1: &one {modules: [m], env: {A: wrong}}\nx-2: &two {modules: [wrong], steps: &s "
        "\"x\\ny\\n\"}\njobs:\n  a:\n    <<: [*one, *two]\n    env: {A: b}\n",
        "x-1: &one {env: {A: wrong}, modules: m}\njobs:\n  a:\n    env: {A: b}\n    <<: *one\n"
        "    steps: \"x\\ny\\n\"\n",
    };
    AUTO_FREE char *clean =
        stored("jobs:\n  a:\n    modules: [m]\n    env: {A: b}\n    steps:\n      - run: |\n"
               "          x\n          y\n");

    for (size_t i = 0; i < COUNT_OF(files); i++) {
        AUTO_FREE char *other = stored(files[i]);

        assert_string_equal(other, clean);
    }
}

TEST(an_error_names_the_line_the_key_and_the_cause)
{
    static const char *const cases[][2] = {
        {"jobs:\n  a:\n    step: x\n",
         "cannot read 'jobs.yml': line 3: unknown key 'step' (did you mean 'steps'?)"},
        {"", "it has no 'jobs'"},
        {"- a\n", "line 1: expected 'key: value' entries, found a list"},
        {"jobs:\n\ta: {}\n", "line 2: a tab indents this line"},
        {"jobs:\n  a:\n    steps: x\n  \tenv: {}\n", "line 4: a tab indents this line"},
        {"jobs:\n  a: {steps: x}\n  a: {steps: y}\n",
         "line 3: duplicate key 'a', first given on line 2"},
        {JOB() "---\njobs: {}\n", "line 4: a second document"},
        {JOB() "# caf\xe9 x\n", "line 3: invalid trailing UTF-8 octet; save the file as UTF-8"},
        {"jobs:\n  a:\n    steps: echo a: b\n", "line 3: mapping values are not allowed"},
        {"jobs:\n  a:\n    steps: \"x\\0\"\n", "line 3: text cannot hold a NUL"},
        {"jobs: &j\n  a: *j\n", "line 2: no anchor '&j' ends before '*j'"},
        {"jobs:\n  a:\n    artifacts: *.log\n", "quote text that starts with '*'"},
        {"jobs:\n  a:\n    needs:\n      - !docs\n", "line 4: '!docs' is a YAML tag"},
        {"jobs:\n  a:\n    env: {A: b}\n", "line 2: 'a': the job has no 'steps'"},
        {"jobs:\n  a: {steps: []}\n", "'steps': a job has from 1 to 100 steps"},
        {"jobs:\n  a: {steps: [{name: b}]}\n", "a step has no 'run'"},
        {"jobs:\n  a: {steps: [{run: [ -f x ]}]}\n", "'run': expected one value, found a list"},
        {"jobs:\n  a: {steps: [{name: step2, run: x}, y]}\n", "the name 'step2' is given twice"},
        {"jobs:\n  ../a: {steps: x}\n", "line 2: '../a' cannot be a name"},
        {JOB() "  A: {steps: x}\n", "differ only in case or punctuation"},
        {JOB("variants: {b-c: }") "  a-b: {steps: x, variants: {c: }}\n", "differ only in case"},
        {"jobs:\n  a: {steps: {name: b_c, run: x}}\n  a_b: {steps: {name: c, run: x}}\n",
         "two steps would share an output"},
        {JOB("env: [A=b]"), "'env': expected 'key: value' entries"},
        {JOB("env: {A-B: c}"), "'A-B': a variable's name"},
        {JOB("env: {SLURM_CI_OUT: /}"), "sets this variable itself"},
        {JOB("allow-failure: maybe"), "expected true or false"},
        {JOB("prepare-timeout: 30"), "'30'"},
        {JOB("max-parallel: 0"), "from 1 up"},
        {JOB("shards: 0"), "from 1 up"},
        {JOB("shards: 2.5"), "from 1 up"},
        {JOB("shards: [a, a]"), "given twice"},
        {JOB("shards: [a/b]"), "cannot be a name"},
        {JOB("container: "), "'container': a value is missing"},
        {JOB("modes: {full: {slurm: {time: soon}}}"), "line 2: 'time': 'soon' is not a time limit"},
        {JOB("variants: {v: {modes: {}}}"), "unknown key 'modes'"},
        {JOB("needs: a"), "cycle: a -> a"},
        {JOB("needs: b") "  b: {steps: x, needs: c}\n  c: {steps: x, needs: b}\n",
         "line 4: 'needs': these jobs need each other in a cycle: b -> c -> b"},
        {JOB("needs: biuld") "  build: {steps: x}\n",
         "unknown job 'biuld' (did you mean 'build'?)"},
        {STEP("name: a/b"), "line 4: 'name': 'a/b' cannot be a name"},
        {STEP("metrics: {m: {match: (a), tolerance: 1%}}"), "needs 'better: higher'"},
        {STEP("timeout: 20"), "'timeout': '20' is not a duration"},
        {STEP("timeout: 0s"), "longer than 0s"},
        {STEP("launch: mpirun"), "unknown value 'mpirun'"},
        {STEP("expect: {min-tests: 1}"), "'min-tests': tests are counted in JUnit files"},
        {STEP("expect: {max-skipped: 0}"), "the step has no 'junit'"},
        {STEP("junit: j, expect: {min-tests: 1.5}"), "expected a whole number"},
        {STEP("expect: {values: [{max: 1}]}"), "'match' is missing"},
        {STEP("expect: {values: {match: a, max: 1}}"), "needs a group"},
        {STEP("expect: {values: {match: '(a'}}"), "not a POSIX extended regular expression"},
        {STEP("expect: {values: {match: 'error \\d+', count: 0}}"), "write [0-9]"},
        {STEP("expect: {values: {match: '(.*?) s'}}"), "no lazy ones"},
        {STEP("expect: {values: {match: '((a{99}){99}){99}'}}"), "more than 1000 items"},
        {STEP("expect: {values: {match: (a), max: '1,5'}}"), "'max': expected a number"},
        {STEP("expect: {values: {match: (a), max: nan}}"), "'max': expected a number"},
        {STEP("expect: {values: {match: (a), max: $(id)}}"), "only $NAME"},
        {STEP("expect: {values: {match: (a), min: 2, max: 1}}"), "no value can be from 2 to 1"},
        {STEP("expect: {values: {match: '(\\b|a)*'}}"), "repeats something that can match nothing"},
        {STEP("expect: {values: {match: '(^|$)(^|$)(^|$)(^|$)(^|$)'}}"), "more than 8 anchors"},
        {"jobs:\n  a: {steps: x}\n  b:\xc2\xa0x\n  c: {}\n", "line 3: it holds a no-break space"},
        {JOB("env:\xc2\xa0"
             "x"),
         "no-break space"},
        {"jobs:\n  a:\n    target:\xc2\xa0x\n    steps: x\n", "line 3: it holds a no-break space"},
        {"defaults:\n  target:\xc2\xa0x\n" JOB(), "a no-break space follows the colon"},
        {"```yaml\n" JOB(), "line 1: it is a Markdown fence"},
        {STEP("metrics: {m: {match: a}}"), "needs a group"},
        {STEP("metrics: {m: {file: f}}"), "either 'match', or 'file' and 'benchmark'"},
        {STEP("metrics: {m: {match: (a), tolerance: 10}}"), "expected a percentage"},
        {STEP("metrics: {m: {match: (a), better: hihger}}"), "did you mean 'higher'"},
        {STEP("metrics: {m: {match: (a)}}") "      - {run: y, metrics: {m: {match: (b)}}}\n",
         "the metrics of these steps: the name 'm' is given twice"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_contains(planned(cases[i][0], NULL, NULL), cases[i][1]);
}

/* Plans `head`, then `line` for each number below `count`, with '@' for the number. */
static const char *planned_repeat(const char *head, const char *line, int count)
{
    AUTO(buf) struct buf text = {0};

    buf_puts(&text, head);
    for (int i = 0; i < count; i++)
        for (const char *at = line; *at; at++)
            if (*at == '@' || *at == '^')
                buf_printf(&text, "%d", i + (*at == '^'));
            else
                buf_putc(&text, *at);
    return planned(buf_text(&text), NULL, NULL);
}

TEST(input_past_a_limit_is_refused)
{
    assert_contains(planned_repeat("", "# a long comment, line @\n", 50000),
                    "larger than the limit");
    assert_contains(planned_repeat("jobs: ", "[", 100000), "nested more than 32 levels");
    assert_contains(planned_repeat("x-0: &a0 [a]\n", "x-^: &a^ [*a@]\n", 50),
                    "nested more than 32");
    assert_contains(planned_repeat("x-0: &a0 [a]\n", "x-^: &a^ [*a@, *a@, *a@, *a@]\n", 20),
                    "with aliases expanded");
    assert_contains(planned_repeat("jobs:\n", "  j@: {steps: x}\n", 1001), "more than 1000 keys");
    assert_contains(planned_repeat("jobs:\n", "  j@: {steps: x, shards: 700}\n", 3),
                    "more than 2000 jobs");
    assert_contains(planned(JOB("shards: 99999999999"), NULL, NULL), "from 1 to 2000 shards");
    assert_contains(
        planned_repeat("jobs:\n  a:\n    shards: 2000\n    steps: ", "long text ", 1000),
        "more than 16 MiB");
}

UNIT_TESTS(job_file, cmocka_unit_test(every_key_reaches_the_plan),
           cmocka_unit_test(what_is_not_given_is_not_known),
           cmocka_unit_test(a_step_may_have_spaces_in_its_name_and_want_no_tests),
           cmocka_unit_test(everyday_expressions_are_taken),
           cmocka_unit_test(other_spellings_give_the_same_plan),
           cmocka_unit_test(an_error_names_the_line_the_key_and_the_cause),
           cmocka_unit_test(input_past_a_limit_is_refused))
