#include "engine/verdict.h"

#include <math.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"
#include "unit.h"

#define START "start\t1\tgpu1\tgpu1\n"
#define STEP(n, code) "step\t" #n "\t1\nexit\t" #n "\t2\t" #code "\n"
#define END "end\t3\n"
#define GREEN START STEP(1, 0) STEP(2, 0) END
#define TERM "signal\tTERM\n"

struct row {
    const char *state; /* NULL where Slurm has forgotten the job */
    const char *records;
    enum verdict verdict;
    int exit_code;
    const char *reason;
    struct verdict_facts more;
    long signal;
};

static struct decision decide_row(const struct row *row)
{
    struct step steps[] = {{.name = "build"}, {.name = "test", .timeout = 60}};
    struct job job = {.steps = {steps, 2}};
    struct slurm_job slurm = {.state = (char *)row->state, .signal = row->signal, .nodes = "gpu1"};
    AUTO(records) struct records records;
    struct verdict_facts facts = row->more;

    records_init(&records, 2);
    records_parse(&records, row->records, strlen(row->records));
    facts.job = &job;
    facts.records = &records;
    facts.slurm = row->state ? &slurm : NULL;
    return verdict_decide(&facts);
}

static const struct row table[] = {
    {"COMPLETED", GREEN, VERDICT_PASSED, 0, "all 2 steps"},
    {"FAILED", START STEP(1, 0) STEP(2, 8) END, VERDICT_FAILED, 8, "step 'test' exited with 8"},
    {"FAILED", START STEP(1, 2) STEP(2, 8) END, VERDICT_FAILED, 2, "step 'build'"},
    {"FAILED", START STEP(1, 139) END, VERDICT_FAILED, 139, "signal 11"},
    {"FAILED", START STEP(1, 124) END, VERDICT_FAILED, 124, "exited with 124"},
    {"FAILED", START "unready\t1\tno module\n" STEP(1, 1) END, VERDICT_FAILED, 1, "no module"},
    {"FAILED", START "step\t1\t1\n", VERDICT_FAILED, 139, "signal 11", .signal = 11},
    {"COMPLETED", GREEN, VERDICT_FAILED, 1, "no test ran", {.unmet = "no test ran"}},
    {"FAILED", START STEP(1, 0) STEP(2, 8) END, VERDICT_FAILED, 8, "with 8", {.unmet = "x"}},
    {"FAILED", START STEP(1, 0) "timeout\t2\n" STEP(2, 0) END, VERDICT_TIMEOUT, 124, "1m00s"},

    /* Slurm's word comes before the steps'. */
    {"TIMEOUT", GREEN, VERDICT_TIMEOUT, 124, "time limit"},
    {"CANCELLED", GREEN, VERDICT_CANCELLED, 130, "cancelled"},
    {"CANCELLED", "", VERDICT_CANCELLED, 130, "cancelled"},
    {"OUT_OF_MEMORY", GREEN, VERDICT_OUT_OF_MEMORY, 137, "memory"},
    {"NODE_FAIL", START STEP(1, 143) END, VERDICT_INFRASTRUCTURE, 125, "node failed"},
    {"PREEMPTED", START STEP(1, 143) END, VERDICT_INFRASTRUCTURE, 125, "preempted"},
    {"FAILED", GREEN, VERDICT_INFRASTRUCTURE, 125, "Slurm says FAILED"},
    {"SOMETHING_NEW", GREEN, VERDICT_INFRASTRUCTURE, 125, "SOMETHING_NEW"},

    /* And our own before Slurm's. */
    {"CANCELLED",
     "",
     VERDICT_INFRASTRUCTURE,
     125,
     "queue",
     {.stop = {VERDICT_INFRASTRUCTURE, false, "queue"}}},
    {"COMPLETED",
     GREEN,
     VERDICT_CANCELLED,
     130,
     "SIGINT",
     {.stop = {VERDICT_CANCELLED, false, "SIGINT"}}},
    {"FAILED", START "lease\n" TERM STEP(1, 143) END, VERDICT_CANCELLED, 130, "lease"},
    {"CANCELLED", "", VERDICT_INFRASTRUCTURE, 125, "prolog", {.launch_fault = "prolog"}},

    /* A sign of `infrastructure` changes a failure, and nothing else. */
    {"FAILED", START STEP(1, 77) END, VERDICT_INFRASTRUCTURE, 125, "Xid", {.sign = "Xid"}},
    {"COMPLETED", GREEN, VERDICT_INFRASTRUCTURE, 125, "Xid", {.unmet = "x", .sign = "Xid"}},
    {"CANCELLED", START STEP(1, 77) END, VERDICT_CANCELLED, 130, "cancelled", {.sign = "Xid"}},
    {"TIMEOUT", START STEP(1, 77) END, VERDICT_TIMEOUT, 124, "time limit", {.sign = "Xid"}},

    /* Doubt. */
    {"COMPLETED", "", VERDICT_INFRASTRUCTURE, 125, "SLURM_CI_HOME"},
    {"FAILED", "", VERDICT_INFRASTRUCTURE, 125, "open the job's log", .signal = 53},
    {"COMPLETED", START STEP(1, 0) END, VERDICT_INFRASTRUCTURE, 125, "step 'test'"},
    {"COMPLETED", START STEP(1, 0) STEP(2, 0), VERDICT_INFRASTRUCTURE, 125, "its end"},
    {"COMPLETED", GREEN, VERDICT_INFRASTRUCTURE, 125, "2.log", {.missing_file = "2.log"}},
    {"COMPLETED", GREEN "requeued\n", VERDICT_INFRASTRUCTURE, 125, "requeued"},
    {"FAILED", START "step\t1\t1\n", VERDICT_INFRASTRUCTURE, 125, "SIGKILL", .signal = 9},
    {"FAILED", START TERM STEP(1, 143) END, VERDICT_INFRASTRUCTURE, 125, "SIGTERM"},
    {"FAILED", START "fault\tgpu1\tno GPU\n" STEP(1, 125) END, VERDICT_INFRASTRUCTURE, 125,
     "no GPU"},

    /* Forgotten. */
    {NULL, GREEN, VERDICT_PASSED, 0, "all 2 steps"},
    {NULL, START STEP(1, 8) END, VERDICT_FAILED, 8, "with 8"},
    {NULL, START STEP(1, 8), VERDICT_INFRASTRUCTURE, 125, "lost"},
    {NULL, START STEP(1, 0) TERM STEP(2, 0) END, VERDICT_INFRASTRUCTURE, 125, "lost"},
    {NULL, "", VERDICT_INFRASTRUCTURE, 125, "lost"},
};

TEST(each_ending_has_its_verdict)
{
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        struct decision decision = decide_row(&table[i]);
        AUTO_FREE char *reason = decision.reason;

        if (decision.verdict != table[i].verdict || decision.exit_code != table[i].exit_code)
            fail_msg("row %zu: %s %d: %s", i, verdict_word(decision.verdict), decision.exit_code,
                     reason);
        assert_contains(reason, table[i].reason);
    }
}

TEST(nothing_but_a_whole_green_record_passes)
{
    static const char *const states[] = {
        NULL,        "COMPLETED", "COMPLETED", "FAILED",        "TIMEOUT",
        "CANCELLED", "NODE_FAIL", "PREEMPTED", "OUT_OF_MEMORY", "RUNNING"};
    static const char *const needed[] = {START, "exit\t1\t2\t0\n", "exit\t2\t2\t0\n", END};
    static const char *const harmful[] = {TERM,          "lease\n",      "requeued\n",
                                          "fault\t\t\n", "timeout\t1\n", "exit\t2\t2\t3\n"};
    uint64_t seed = 1;
    unsigned passes = 0;

    for (int i = 0; i < 20000; i++) {
        AUTO(buf) struct buf text = {0};
        struct row row = {states[unit_random(&seed, COUNT_OF(states))]};
        bool green = !row.state || text_same(row.state, "COMPLETED");

        if (!unit_random(&seed, 3)) {
            buf_puts(&text, harmful[unit_random(&seed, COUNT_OF(harmful))]);
            green = false;
        }
        for (size_t line = 0; line < COUNT_OF(needed); line++) {
            bool kept = unit_random(&seed, 8);

            buf_puts(&text, kept ? needed[line] : "exit\t1\t2\t\nnoise\n");
            green &= kept;
        }
        row.records = buf_text(&text);
        struct decision decision = decide_row(&row);
        assert_int_equal(decision.verdict == VERDICT_PASSED, green);
        assert_int_equal(decision.exit_code == 0, green);
        assert_true(!decision.retry || decision.verdict == VERDICT_INFRASTRUCTURE);
        free(decision.reason);
        passes += green;
    }
    assert_true(passes > 1000);
}

TEST(records_wait_for_whole_lines_and_pass_over_bad_ones)
{
    static const char text[] =
        START "exit\t9\t1\t0\nexit\t1\t1\t256\nfile\t../x\t1\nend\tnan\n\0\0\nend\t3";
    AUTO(records) struct records records;

    records_init(&records, 1);
    assert_int_equal(records_parse(&records, text, sizeof(text) - 1), strlen(text));
    assert_string_equal(records.nodes, "gpu1");
    assert_int_equal(records.steps.items[0].exit_code, UNKNOWN);
    assert_int_equal(records.files.count, 0);
    assert_true(isnan(records.ended));
}

UNIT_TESTS(verdict, cmocka_unit_test(each_ending_has_its_verdict),
           cmocka_unit_test(nothing_but_a_whole_green_record_passes),
           cmocka_unit_test(records_wait_for_whole_lines_and_pass_over_bad_ones))
