#include <math.h>
#include <signal.h>

#include "base/buf.h"
#include "plan/resources.h"
#include "plan/warning_signal.h"
#include "planning.h"
#include "unit.h"

/* Both give "test" and its options, or the error. */
static const char *from_words(const char *site, const char *line)
{
    AUTO(strv) struct strv words = {0};

    strv_split(&words, line, " ");
    return planned(NULL, site, REQUEST(.command = WORDS("x"), .sbatch = words));
}

static const char *from_script(const char *text)
{
    unit_write("job.sh", text);
    return planned(NULL, NULL, REQUEST(.script = "job.sh"));
}

static const char *from_file(const char *entries)
{
    AUTO_FREE char *jobs = xasprintf("jobs:\n  a: {steps: x, slurm: {%s}}\n", entries);

    return planned(jobs, NULL, NULL);
}

TEST(arguments_are_read_as_getopt_reads_them)
{
    static const char *const cases[][2] = {
        {"-N2 -p gpu --qos q --account=a", "test account=a nodes=2 partition=gpu qos=q"},
        {"-Osn 4", "test ntasks=4 overcommit= oversubscribe="},
        {"--part=p --tasks-per-node 2", "test ntasks-per-node=2 partition=p"},
        {"--exclusive --nice=5 -koff", "test exclusive= nice=5 no-kill=off"},
        {"--comment --hold", "test comment=--hold"},
        {"--gpu-mps --container-image x --x11=a", "test container-image=x gpu-mps= x11=a"},
        {"-C a --constraint=", "test"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(from_words(NULL, cases[i][0]), cases[i][1]);
    assert_string_equal(
        planned(NULL, NULL, REQUEST(.command = WORDS("x"), .sbatch = WORDS("-w g1"))),
        "test nodelist=g1");
    assert_contains(from_words(NULL, "-p"), "'--partition': a value is missing");
    assert_contains(from_words(NULL, "--gpu=1"), "ambiguous");
    assert_contains(from_words(NULL, "job.sh"), "'job.sh' is not an option");
    assert_contains(from_words(NULL, "-- job.sh"), "not an option");
    assert_contains(from_words(NULL, "-N1 : -N2"), "heterogeneous");
    assert_contains(from_words(NULL, "-M a --cluster=b"), "test clusters=b");
    assert_contains(from_words(NULL, "-N 1k"), "a number of nodes");
    assert_contains(from_words(NULL, "--gpus-per-node=v100"), "a number of GPUs");
    assert_contains(from_words(NULL, "--comment=a\nb"), "one line");
}

TEST(no_spelling_of_a_reserved_option_gets_through)
{
    static const char *const lines[] = {
        "--array=1-3", "--arr=1",      "-a1",      "-d afterok:1", "--requeue",  "--hol",
        "-OH",         "-W",           "--wait",   "--wra=x",      "--export=A", "--get-user",
        "-o x",        "-e x",         "-D /",     "-J x",         "--parsable", "--test",
        "-Q",          "--export-f=x", "--open=a", "--uid=0",
    };

    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_contains(from_words(NULL, lines[i]), "reserved");
    assert_contains(from_file("array: 1-3"), "line 2: 'array': this sbatch option is reserved");
    assert_contains(from_file("--arr: 1-3"), "reserved");
    assert_contains(from_file("arr: 1-3"), "unknown sbatch option");
    assert_contains(from_file("'--array=1': true"), "not an option");
    assert_contains(from_script("#!/bin/sh\n\n#SBATCH -H\n"), "line 3: '--hold'");
}

TEST(a_job_file_takes_exact_names_and_those_of_plugins)
{
    assert_string_equal(from_file("exclusive: true, contiguous: , reboot: false, comment: true"),
                        "a comment=true contiguous= exclusive=");
    assert_string_equal(from_file("exclusive: user, x11: true, --gpu-mps: 'true', nvmps: 3"),
                        "a exclusive=user gpu-mps=true nvmps=3 x11=");
    assert_contains(from_file("gpus_per_node: 1"), "did you mean 'gpus-per-node'");
    assert_contains(from_file("partiton: p"), "did you mean 'partition'");
    assert_contains(from_file("gpu: 1"), "did you mean 'gpus'");
    assert_contains(from_file("N: 1"), "did you mean 'nodes'");
    assert_contains(from_file("partition: "), "a value is missing");
    assert_contains(from_file("mem: 1G, mem-per-cpu: 1G"), "either 'mem' or 'mem-per-cpu'");
}

TEST(time_is_given_to_slurm_in_its_form_and_rounded_up)
{
    static const char *const cases[][2] = {
        {"20", "00:20:00"},      {"1s", "00:01:00"},        {"90s", "00:02:00"},
        {"1h30m", "01:30:00"},   {"0:01", "00:01:00"},      {"1:30", "00:02:00"},
        {"1:30:00", "01:30:00"}, {"2-3", "2-03:00:00"},     {"2-3:04", "2-03:04:00"},
        {"36h", "1-12:00:00"},   {"010", "00:10:00"},       {"0", "UNLIMITED"},
        {"0-0:0:1", "00:01:00"}, {"infinite", "UNLIMITED"},
    };
    static const char *const bad[] = {"0s", "1.5h", "1:2:3:4", "1:2-3",
                                      "1-", "-5",   "20 m",    "99999d"};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *entry = xasprintf("time: '%s'", cases[i][0]);
        AUTO_FREE char *expected = xasprintf("a time=%s", cases[i][1]);

        assert_string_equal(from_file(entry), expected);
    }
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        AUTO_FREE char *entry = xasprintf("time: '%s'", bad[i]);

        assert_contains(from_file(entry), "time limit");
    }
}

TEST(a_later_option_displaces_one_that_clashes_with_it)
{
    static const char *const cases[][3] = {
        {"mem: 1G", "--mem-per-cpu=2G", "test mem-per-cpu=2G"},
        {"cpus-per-gpu: 8", "-c2", "test cpus-per-task=2"},
        {"exclusive: true", "-s", "test oversubscribe="},
        {"gpus-per-node: 1", "--gres=gpu:2", "test gres=gpu:2"},
        {"gpus-per-node: 1", "--gres=nic", "test gpus-per-node=1 gres=nic"},
        {"gres: 'gpu:1,nic:2'", "--gpus-per-node=4", "test gpus-per-node=4 gres=nic:2"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *site = xasprintf("defaults: {slurm: {%s}}", cases[i][0]);

        assert_string_equal(from_words(site, cases[i][1]), cases[i][2]);
    }
}

TEST(sbatch_lines_are_read_as_sbatch_reads_them)
{
    static const char *const cases[][2] = {
        {"#!/bin/sh\n#SBATCH -N 2 -t 5 # -p no\n\n  # note\n#SBATCH\t--qos=q\n",
         "test nodes=2 qos=q time=00:05:00"},
        {"#!/bin/sh\n#SBATCH --comment=PR#12\n", "test comment=PR"},
        {"#!/bin/sh\n#SBATCH --comment=\"a #1 'b'\"\\ c\\\"\n", "test comment=a #1 'b' c\""},
        {"#!/bin/sh\r#SBATCH -N2\recho\r", "test nodes=2"},
        {"#!/bin/sh\n#SBATCH -p\n#SBATCH gpu", "test partition=gpu"},
        {"#!/bin/sh\n##SBATCH -N2\n# SBATCH -N3\n #SBATCH -N4\necho\n#SBATCH -N5\n", "test"},
        {"\xef\xbb\xbf#!/bin/sh\r\n\r\n#SBATCH -p a\r\n#SBATCH -p b\r\n", "test partition=b"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(from_script(cases[i][0]), cases[i][1]);
    assert_contains(from_script("#!/bin/sh\n#SBATCH --comment=it's\n"), "line 2: the quote '");
    assert_contains(from_script("#!/bin/sh\n#SBATCH -N1\n#SBATCH hetjob\n"), "line 3: 'hetjob'");
    assert_contains(from_script("echo\n"), "starts with its interpreter");
}

TEST(a_script_keeps_its_interpreter_and_hears_what_is_ignored)
{
    AUTO(plan) struct plan plan = {0};
    AUTO(buf) struct buf heard = {0};

    unit_write("job.sh", "\xef\xbb\xbf#! /usr/bin/env -S bash -l \r\n#SBATCH -o x -J y -N2 -pa\r\n"
                         "echo\r\n#SBATCH -N3\r\n");
    planning_must(&plan, NULL, "defaults: {slurm: {nodes: 1}}",
                  REQUEST(.script = "job.sh", .command = WORDS("arg"), .sbatch = WORDS("-pb"),
                          .notifier = {planning_hear, &heard}));
    const struct job *job = plan.jobs.items;
    const struct step *step = job->steps.items;
    assert_string_equal(
        step->script,
        "#! /usr/bin/env -S bash -l \n#SBATCH -o x -J y -N2 -pa\necho\n#SBATCH -N3\n");
    assert_string_equal(step->interpreter.items[0], "/usr/bin/env");
    assert_string_equal(step->interpreter.items[1], "-S bash -l");
    assert_string_equal(step->argv.items[0], "arg");
    assert_true(job->slurm.count == 2 && job_nodes(job) == 2);
    assert_string_equal(strmap_get(&job->slurm, "partition"), "b");
    assert_string_equal(step->batch.output, "x");
    assert_string_equal(step->batch.job_name, "y");
    assert_contains(buf_text(&heard), "line 4 of the script is ignored");
}

TEST(a_repeated_option_adds_up_where_it_does_in_sbatch)
{
    static const char *const cases[][2] = {
        {"--mail-type=BEGIN --mail-type=FAIL,END", "test mail-type=BEGIN,FAIL,END"},
        {"--mail-type=NONE --mail-type=FAIL", "test mail-type=FAIL"},
        {"--signal=B:USR1@9 --signal=r:10", "test signal=RB:10"},
        {"--signal=INT --signal=HUP", "test signal=HUP"},
        {"--gres=gpu:1 --gres=nic", "test gres=nic"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(from_words(NULL, cases[i][0]), cases[i][1]);
}

TEST(a_warning_that_could_be_taken_for_a_cancel_is_sent_as_another_signal)
{
    static const struct {
        const char *value, *for_sbatch;
        int wanted, sent;
    } cases[] = {
        {"B:TERM@100", "B:64@100", SIGTERM, 64},
        {"rb:sigkill", "rb:64", SIGKILL, 64},
        {"B15@5", "B64@5", SIGTERM, 64},
        {"B:40", "B:64", 40, 64},
        {"B:SIGINT@100", "B:SIGINT@100", SIGINT, SIGINT},
        {"R:TERM@60", "R:TERM@60", SIGTERM, 0},
        {"ABRT", "ABRT", SIGABRT, 0},
        {"B:NOSUCH", "B:NOSUCH", 0, 0},
        {"B:", "B:", 0, 0},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct warning_signal warning = warning_signal_parse(cases[i].value);
        AUTO_FREE char *given = warning_signal_for_sbatch(cases[i].value);

        assert_string_equal(given, cases[i].for_sbatch);
        assert_int_equal(warning.wanted, cases[i].wanted);
        assert_int_equal(warning.sent, cases[i].sent);
    }
}

TEST(what_a_script_asks_in_vain_is_refused_with_the_reason)
{
    static const char *const cases[][2] = {
        {"-a 3-1", "expected indexes"},
        {"-a 1,,2", "expected indexes"},
        {"-a 1-9:0", "expected indexes"},
        {"-a 4000001", "expected indexes"},
        {"-a 1-3%x", "a number of tasks"},
        {"-a 0-4000000", "at most 2000 jobs"},
        {"-d afterok:1,singleton", "goes by the job's name"},
        {"--export=A-B=1", "'A-B' is not the name of a variable"},
        {"--export=A=\\'1", "not closed"},
        {"--export=\\'", "not closed"},
        {"--export-file=x", "--env"},
        {"--open-mode=x", "append or truncate"},
        {"--wait=1", "no value"},
        {"--wrap=true", "after '--'"},
        {"--test-only", "no job would run"},
        {"--uid=0", "the user who submits"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_FREE char *text = xasprintf("#!/bin/sh\n#SBATCH %s\n", cases[i][0]);

        assert_contains(from_script(text), cases[i][1]);
    }
}

TEST(nodes_and_gpus_add_up_in_every_spelling)
{
    static const struct {
        const char *line;
        long nodes, gpus;
        double hours;
    } cases[] = {
        {"-c4", 1, 0, 0},
        {"-N8 --gpus-per-node=4 -t4h", 8, 32, 128},
        {"-N2-4 --gres=gpu:V100-SXM2:2,nic:3 -t30", 2, 4, 4},
        {"--gres=gpu", 1, 1, INFINITY},
        {"--gres=gpu:2080ti,gres/gpu:a100:2 -t60", 1, 3, 3},
        {"--gres=gpumem:8 -t60", 1, 0, 0},
        {"-G v100:6,a100:2 --gpus-per-node=4 -t60", 2, 8, 8},
        {"-n9 --ntasks-per-node=4 --gpus-per-task=1 -t60", 3, 9, 9},
        {"-N2 --ntasks-per-node=4 --tres-per-task=gres/gpu=2 -t60", 2, 16, 16},
        {"-n8 --ntasks-per-gpu=2 -t60", 1, 4, 4},
        {"--gpus-per-socket=2 --sockets-per-node=2 -t60", 1, 4, 4},
        {"-w r[1-2]g[01-03,7],x --gpus-per-node=1 -t60", 9, 9, 9},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(plan) struct plan plan = {0};
        AUTO(strv) struct strv words = {0};

        strv_split(&words, cases[i].line, " ");
        planning_must(&plan, NULL, NULL, REQUEST(.command = WORDS("x"), .sbatch = words));
        assert_int_equal(job_nodes(plan.jobs.items), cases[i].nodes);
        assert_int_equal(job_gpus(plan.jobs.items), cases[i].gpus);
        assert_true(plan_gpu_hours(&plan) == cases[i].hours);
    }
}

UNIT_TESTS(sbatch_options, cmocka_unit_test(arguments_are_read_as_getopt_reads_them),
           cmocka_unit_test(no_spelling_of_a_reserved_option_gets_through),
           cmocka_unit_test(a_job_file_takes_exact_names_and_those_of_plugins),
           cmocka_unit_test(time_is_given_to_slurm_in_its_form_and_rounded_up),
           cmocka_unit_test(a_later_option_displaces_one_that_clashes_with_it),
           cmocka_unit_test(sbatch_lines_are_read_as_sbatch_reads_them),
           cmocka_unit_test(a_script_keeps_its_interpreter_and_hears_what_is_ignored),
           cmocka_unit_test(a_repeated_option_adds_up_where_it_does_in_sbatch),
           cmocka_unit_test(a_warning_that_could_be_taken_for_a_cancel_is_sent_as_another_signal),
           cmocka_unit_test(what_a_script_asks_in_vain_is_refused_with_the_reason),
           cmocka_unit_test(nodes_and_gpus_add_up_in_every_spelling))
