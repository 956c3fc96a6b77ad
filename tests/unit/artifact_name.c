#include "artifact/name.h"

#include "unit.h"

#define assert_name(run, expected)                                                                 \
    do {                                                                                           \
        AUTO_FREE char *name = artifact_name(run);                                                 \
        assert_string_equal(name, expected);                                                       \
    } while (0)

static struct job jobs[] = {{.target = "v100"}, {.target = "v100"}, {.target = "a100"}};

static struct run workflow_run(void)
{
    return (struct run){
        .id = "20261225-114210-k3x9",
        .spec.origin = {.repository = "cp2k/dbcsr", .name = "after", .workflow_run = "29677660083"},
        .spec.plan.jobs = {jobs, 2},
    };
}

TEST(a_name_says_where_it_comes_from_and_differs_between_like_runs)
{
    struct run run = workflow_run();

    assert_name(&run, "dbcsr-v100-after-29677660083-114210-k3x9");
    run.id = "20261225-114210-zzzz";
    assert_name(&run, "dbcsr-v100-after-29677660083-114210-zzzz");
}

TEST(what_a_run_lacks_is_left_out)
{
    struct run run = workflow_run();

    run.spec.plan.jobs.count = 3;
    run.spec.origin = (struct origin){.repository = "git.example.org:group/libneo.git"};
    assert_name(&run, "libneo-20261225-114210-k3x9");
    run.spec.plan.jobs.count = 0;
    run.spec.origin.repository = NULL;
    assert_name(&run, "slurm-ci-20261225-114210-k3x9");
}

TEST(a_name_has_nothing_that_github_refuses)
{
    struct run run = workflow_run();

    run.spec.origin.name = "a/b\n";
    assert_name(&run, "dbcsr-v100-a-b--29677660083-114210-k3x9");
    run.spec.artifact_name = "my logs: gcc/14";
    assert_name(&run, "my logs- gcc-14");
}

TEST(a_name_is_found_by_whole_parts)
{
    assert_true(artifact_name_matches("dbcsr-v100-12", "dbcsr-v100-12"));
    assert_true(artifact_name_matches("dbcsr-v100-12", "dbcsr-v100"));
    assert_false(artifact_name_matches("dbcsr-v100-12", "dbcsr-v100-1"));
    assert_false(artifact_name_matches("dbcsr", "dbcsr-v100"));
    assert_true(artifact_name_is("logs-114210-k3x9", "logs"));
    assert_false(artifact_name_is("logs-debug", "logs"));
}

UNIT_TESTS(artifact_name,
           cmocka_unit_test(a_name_says_where_it_comes_from_and_differs_between_like_runs),
           cmocka_unit_test(what_a_run_lacks_is_left_out),
           cmocka_unit_test(a_name_has_nothing_that_github_refuses),
           cmocka_unit_test(a_name_is_found_by_whole_parts))
