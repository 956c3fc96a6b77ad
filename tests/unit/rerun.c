/* Which jobs a rerun runs again. */
#include <string.h>

#include "base/buf.h"
#include "launch/rerun_jobs.h"
#include "planning.h"
#include "unit.h"

static const char jobs[] = "defaults: {steps: x}\n"
                           "jobs:\n"
                           "  fetch:\n"
                           "  build: {needs: fetch}\n"
                           "  test: {needs: build, shards: 2}\n"
                           "  deploy: {needs: test}\n"
                           "  table: {needs: test, always: true}\n"
                           "  lint:\n";

static enum verdict verdict_of(char letter)
{
    static const char letters[] = " rfotcips";

    return (enum verdict)(strchr(letters, letter) - letters);
}

TEST(a_rerun_takes_what_did_not_pass_and_what_that_blocked)
{
    /* The first letter of each job's verdict; then R for run, n for needed, and - for neither. */
    static const struct {
        const char *verdicts;
        char *name;
        const char *expected;
    } cases[] = {
        {"ppppppf", NULL, "------R"},     {"pppfspp", NULL, "nnnRRR-"},
        {"pfsssfp", NULL, "nRRRRR-"},     {"ppicspt", NULL, "nnRRRRR"},
        {"ppffspf", "test/0", "nnRn-R-"}, {"ppffspf", "test", "nnRRRR-"},
        {"ppppppp", "build", "nR-----"},  {"pfsssfp", "deploy", "nRRRRR-"},
        {"ppffsfp", "table", "nnnn-R-"},  {"ppppprf", "lint", "nnnn-RR"},
        {"pfcccpp", "build", "nRRRRR-"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO(plan) struct plan plan = {0};
        AUTO(result) struct result earlier = {0};
        AUTO(buf) struct buf chosen = {0};
        struct strv names = cases[i].name ? WORDS(cases[i].name) : (struct strv){0};
        bool needed[7];

        planning_must(&plan, jobs, NULL, NULL);
        for (const char *letter = cases[i].verdicts; *letter; letter++)
            ((struct job_result *)shape_push(&job_result_shape, &earlier.jobs))->verdict =
                verdict_of(*letter);
        assert_int_equal(rerun_choose(&plan, &earlier, &names, NULL), 0);
        rerun_find_needed(&plan, needed);
        VEC_EACH (job, &plan.jobs)
            buf_putc(&chosen, "-nR"[job->carried ? needed[job - plan.jobs.items] : 2]);
        assert_string_equal(buf_text(&chosen), cases[i].expected);
    }
}

UNIT_TESTS(rerun, cmocka_unit_test(a_rerun_takes_what_did_not_pass_and_what_that_blocked))
