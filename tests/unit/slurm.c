#include "unit.h"

#include <string.h>

#include "base/text.h"
#include "slurm/answers.h"
#include "slurm/helper/protocol.h"
#include "slurm/reason.h"
#include "slurm/sbatch.h"

static char *command_line(const char *log, const struct strmap *options, const struct strv *avoid)
{
    struct sbatch_request request = {"name", "/job.sh", log, "/work", options, avoid};
    AUTO(strv) struct strv argv = {0};

    sbatch_command(&request, &argv);
    return strv_join(&argv, " ");
}

TEST(every_option_is_on_the_command_line_and_exclusions_add_up)
{
    AUTO(strmap) struct strmap options = {0};
    AUTO(strv) struct strv avoid = {0};

    strmap_set(&options, "exclusive", "");
    strmap_set(&options, "exclude", "a[1-2]");
    strmap_set(&options, "comment", "PR#12");
    strv_push_all(&avoid, "b1", "c[3,5]", NULL);
    AUTO_FREE char *line = command_line("/log", &options, &avoid);
    assert_string_equal(line, "sbatch --exclusive --comment=PR#12 --exclude=a[1-2],b1,c[3,5] "
                              "--job-name=name --chdir=/work --output=/log --open-mode=append "
                              "--no-requeue --parsable /job.sh");
}

TEST(the_log_is_escaped_in_one_way_only)
{
    struct strmap none = {0};
    AUTO_FREE char *percent = command_line("/5%j/log", &none, NULL);
    AUTO_FREE char *both = command_line("/a\\b%j", &none, NULL);

    assert_contains(percent, "--output=/5%%j/log ");
    assert_contains(both, "--output=/a\\\\b%j ");
}

TEST(sbatch_is_understood)
{
    static const struct {
        const char *output;
        const char *errors;
        int status;
        enum sbatch_answer answer;
        const char *text; /* the id, or part of the error */
    } cases[] = {
        {"4711\n", "", 0, SBATCH_QUEUED, "4711"},
        {"4711;alps\n", "sbatch: 99\n", 0, SBATCH_QUEUED, "4711"},
        {"Submitted batch job 4711\r\n", "", 0, SBATCH_QUEUED, "4711"},
        {"Submitted batch job 4711 on cluster alps\n4711\n", "", 0, SBATCH_QUEUED, "4711"},
        {"*** 2026 ***\n30 days left\n12; or so\n0\n4711\nbye 7", "", 0, SBATCH_QUEUED, "4711"},
        {"2026\n4711\n", "", 0, SBATCH_UNCLEAR, "more than one job id"},
        {"job 4711 is on its way\n", "", 0, SBATCH_UNCLEAR, "no job id"},
        {"", "", 137, SBATCH_UNCLEAR, "exited with 137"},
        {"",
         "sbatch: error: Batch job submission failed: Socket timed out on send/recv operation\n", 1,
         SBATCH_UNCLEAR, "sbatch: Batch job submission failed: Socket timed out"},
        {"Unable to contact slurm controller (connect failure)\n", "", 1, SBATCH_UNCLEAR, "Unable"},
        {"", "sbatch: error: AssocMaxSubmitJobLimit\n", 1, SBATCH_BUSY, "AssocMax"},
        {"", "sbatch: error: MaxSubmitJobsPerAccount\n", 1, SBATCH_BUSY, "PerAccount"},
        {"",
         "sbatch: error: QOSMaxGRESPerJob\nsbatch: error: Batch job submission failed: Job "
         "violates "
         "accounting/QOS policy (job submit limit, user's size and/or time limits)\n",
         1, SBATCH_REFUSED, "sbatch: QOSMaxGRESPerJob; Batch job"},
        {"", "sbatch: fatal: Could not establish a configuration source\n", 1, SBATCH_REFUSED,
         "has no configuration: use a login node, set SLURM_CONF"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(process) struct process sbatch = {.status = cases[i].status};
        AUTO(sbatch_job) struct sbatch_job job = {0};
        struct error err = {0};

        strv_push(&sbatch.argv, "sbatch");
        buf_puts(&sbatch.output, cases[i].output);
        buf_puts(&sbatch.errors, cases[i].errors);
        if (sbatch_interpret(&sbatch, &(struct sbatch_request){0}, &job, &err) != cases[i].answer)
            fail_msg("case %zu: %s", i, err.text);
        if (cases[i].answer == SBATCH_QUEUED)
            assert_string_equal(job.id, cases[i].text);
        else
            assert_contains(err.text, cases[i].text);
    }
}

TEST(an_answer_may_name_a_cluster_or_use_the_sites_words_for_later)
{
    static const struct {
        const char *output;
        int status;
        enum sbatch_answer answer;
        const char *cluster;
    } cases[] = {
        {"7;alps\n", 0, SBATCH_QUEUED, "alps"},
        {"7\nSubmitted batch job 7 on cluster alps\n7\n", 0, SBATCH_QUEUED, "alps"},
        {"7;../alps\n", 0, SBATCH_QUEUED},
        {"7;\n", 0, SBATCH_QUEUED},
        {"the queue is full (20)\n7\n", 0, SBATCH_QUEUED},
        {"the queue is full (20)\n", 1, SBATCH_BUSY},
        {"the queue is full (20)\n", 0, SBATCH_BUSY},
        {"the queue is full (20)\nSocket timed out\n", 1, SBATCH_UNCLEAR},
        {"the queue is full\n", 1, SBATCH_REFUSED},
    };
    AUTO(strv) struct strv words = {0};

    strv_push(&words, "is full (20)");
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const struct sbatch_request request = {.busy_words = &words};
        AUTO(process) struct process sbatch = {.status = cases[i].status};
        AUTO(sbatch_job) struct sbatch_job job = {0};

        strv_push(&sbatch.argv, "sbatch");
        buf_puts(&sbatch.output, cases[i].output);
        if (sbatch_interpret(&sbatch, &request, &job, NULL) != cases[i].answer ||
            !text_same(job.cluster, cases[i].cluster))
            fail_msg("case %zu", i);
    }
}

TEST(a_long_banner_does_not_crowd_out_the_refusal)
{
    AUTO(process) struct process sbatch = {.status = 1};
    struct error err;

    strv_push(&sbatch.argv, "sbatch");
    for (int i = 0; i < 500; i++)
        buf_puts(&sbatch.errors, "* \033[1mWelcome to the cluster *\n");
    buf_puts(&sbatch.errors, "sbatch: error: Invalid account\n");
    assert_int_equal(
        sbatch_interpret(&sbatch, &(struct sbatch_request){0}, &(struct sbatch_job){0}, &err),
        SBATCH_REFUSED);
    assert_true(text_ends(err.text, "; Invalid account"));
    assert_null(strchr(err.text, '\033'));
}

static void read_one(struct slurm_jobs *jobs, const char *state, const char *status,
                     const char *preemption)
{
    AUTO_FREE char *text = xasprintf(
        "banner 1\n7|%s|%s|None|n[1-2]|gpu|cpu=2,gres/gpu:a=1,gres/gpu:b=2|90|100|160|ci\nx|%s|\n",
        state, status, preemption);

    slurm_jobs_clear(jobs);
    assert_int_equal(answer_read_table(FROM_SQUEUE, text, "|", "ci", jobs, NULL), 0);
    assert_int_equal(jobs->count, 1);
}

TEST(old_and_new_squeue_give_the_same_code)
{
    static const struct {
        const char *text;
        long code;
        long signal;
    } cases[] = {{"2048", 8, 0},  {"8:0", 8, 0},     {"11", 0, 11}, {"139", 0, 11},
                 {"253", 0, 125}, {"0:125", 0, 125}, {"-2", 0, 0},  {"", 0, 0}};
    AUTO(slurm_jobs) struct slurm_jobs jobs = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        read_one(&jobs, "FAILED", cases[i].text, "N/A|1:00");
        assert_int_equal(jobs.items->exit_code, cases[i].code);
        assert_int_equal(jobs.items->signal, cases[i].signal);
    }
    assert_string_equal(jobs.items->id, "7");
    assert_string_equal(jobs.items->name, "ci\nx");
    assert_int_equal(jobs.items->gpus, 3);
}

TEST(a_flag_is_never_taken_for_a_final_state)
{
    static const char *const cases[][3] = {
        {"COMPLETING", "N/A|1:00", "RUNNING"},   {"CONFIGURING", "N/A|1:00", "RUNNING"},
        {"REQUEUE_HOLD", "N/A|1:00", "PENDING"}, {"CANCELLED by 1001", "150|1:00", "CANCELLED"},
        {"NEW_STATE", "N/A|1:00", "NEW_STATE"},  {"COMPLETED", "150|1:00", "PREEMPTED"},
        {"COMPLETED", "150|0:55", "COMPLETED"},
    };
    AUTO(slurm_jobs) struct slurm_jobs jobs = {0};

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        read_one(&jobs, cases[i][0], "0:0", cases[i][1]);
        assert_string_equal(jobs.items->state, cases[i][2]);
    }
}

TEST(an_answer_that_is_not_whole_is_an_error)
{
    static const char *const tables[] = {"7|FAILED|8:0|", "7 debug ci R 0:01\n",
                                         "x|FAILED|0|a|b|c|d|1|2|3|ci|N/A|0:01|\n"};
    static const char *const lines[] = {"", "{\"id\":\"7\"}\n" HELPER_LAST_LINE,
                                        "{\"id\n" HELPER_LAST_LINE};
    AUTO(slurm_jobs) struct slurm_jobs jobs = {0};

    for (size_t i = 0; i < COUNT_OF(tables); i++)
        assert_int_equal(answer_read_table(FROM_SQUEUE, tables[i], "|", "ci", &jobs, NULL), -1);
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_int_equal(answer_read_helper(lines[i], &jobs, NULL), -1);
    assert_int_equal(answer_read_helper(HELPER_LAST_LINE, &jobs, NULL), 0);
}

/* Slurm names its limits by kind and resource. */
static void assert_limits(const char *kinds, bool hopeless)
{
    static const char *const resources[] = {"Cpu",    "Mem", "Memory",  "Node",    "GRES",
                                            "Energy", "BB",  "License", "Billing", "Unknown"};
    AUTO(strv) struct strv patterns = {0};

    strv_split(&patterns, kinds, ",");
    VEC_EACH (pattern, &patterns) {
        char *after = *pattern;
        const char *before = strsep(&after, "@");

        for (size_t i = 0; i < COUNT_OF(resources); i++) {
            AUTO_FREE char *word =
                xasprintf("%s%s%s", before, after ? resources[i] : "", text_or(after, ""));
            AUTO_FREE char *explained = reason_explain(word);

            if (reason_is_permanent(word) != hopeless || text_starts(explained, "waiting ("))
                fail_msg("%s", explained);
        }
    }
}

TEST(only_what_one_job_can_never_meet_is_permanent)
{
    assert_limits("QOSMax@PerJob,QOSMax@PerJobLimit,QOSMax@MinutesPerJob,QOSMax@PerNode,QOSMin@,"
                  "AssocMax@PerJob,AssocMax@MinutesPerJobLimit,AssocMax@PerNode,MaxMemPerLimit,"
                  "QOSMaxWallDurationPerJobLimit,AssocMaxWallDurationPerJobLimit,PartitionConfig,"
                  "PartitionTimeLimit,PartitionNodeLimit,DependencyNeverSatisfied,BadConstraints,"
                  "Job's QOS not permitted to use this partition (a allows b not c),InvalidQOS",
                  true);
    assert_limits("QOSGrp@,QOSGrp@Minutes,QOSGrp@RunMinutes,AssocGrp@,AssocGrp@MinutesLimit,"
                  "QOSMax@PerUser,QOSMax@PerUserLimit,Max@PerAccount,Max@RunMinsPerUser,"
                  "Max@RunMinsPerAccount,AssocMaxJobsLimit,QOSMaxJobsPerUserLimit,QOSTimeLimit,"
                  "AssociationTimeLimit,QOSUsageThreshold,Priority,Resources,Dependency,Licenses,"
                  "PartitionDown,PartitionInactive,Reservation,Constraints,InvalidAccount,"
                  "JobHeldUser,JobHeldAdmin,BeginTime,ReqNodeNotAvail",
                  false);
    assert_false(reason_is_permanent("ReqNodeNotAvail, UnavailableNodes:QOSMin1"));
    assert_false(reason_is_permanent("SomethingNew"));
    assert_false(reason_is_permanent(NULL));
}

TEST(a_reason_is_explained_with_slurms_word)
{
    AUTO_FREE char *known = reason_explain("Priority");
    AUTO_FREE char *unknown = reason_explain("Something\nNew");
    AUTO_FREE char *none = reason_explain(NULL);

    assert_string_equal(known, "jobs of higher priority are ahead of it (Priority)");
    assert_true(text_starts(unknown, "waiting (Something"));
    assert_null(strchr(unknown, '\n'));
    assert_string_equal(none, "waiting for the scheduler");
    assert_true(reason_is_launch_failure("launch failed requeued held"));
    assert_false(reason_is_launch_failure("JobHeldAdmin"));
}

UNIT_TESTS(slurm, cmocka_unit_test(every_option_is_on_the_command_line_and_exclusions_add_up),
           cmocka_unit_test(the_log_is_escaped_in_one_way_only),
           cmocka_unit_test(sbatch_is_understood),
           cmocka_unit_test(an_answer_may_name_a_cluster_or_use_the_sites_words_for_later),
           cmocka_unit_test(a_long_banner_does_not_crowd_out_the_refusal),
           cmocka_unit_test(old_and_new_squeue_give_the_same_code),
           cmocka_unit_test(a_flag_is_never_taken_for_a_final_state),
           cmocka_unit_test(an_answer_that_is_not_whole_is_an_error),
           cmocka_unit_test(only_what_one_job_can_never_meet_is_permanent),
           cmocka_unit_test(a_reason_is_explained_with_slurms_word))
