/* Whether a job gets a further attempt, and what its earlier ones add to its result. Failures,
 * preemptions and other faults of the cluster each have a count of their own. */
#include <sys/param.h>

#include "base/text.h"
#include "engine/internal.h"

enum {
    DEFAULT_PREEMPT_RETRIES = 10,
    TESTS_NAMED = 5
};

static enum retry_kind kind_of(const struct outcome *outcome)
{
    if (outcome->job.verdict == VERDICT_FAILED)
        return RETRY_FAILED;
    return outcome->preempted ? RETRY_PREEMPTED : RETRY_FAULT;
}

static long allowed(const struct job *job, enum retry_kind kind)
{
    if (kind == RETRY_FAILED)
        return job->retries;
    if (kind == RETRY_FAULT)
        return job->infra_retries;
    if (job->preempt_retries != UNKNOWN)
        return job->preempt_retries;
    /* Whoever has set only `infra-retries`, to none or to many, has meant preemption too. */
    return job->infra_retries ? MAX(job->infra_retries, DEFAULT_PREEMPT_RETRIES) : 0;
}

bool retry_is_left(const struct task *task, enum retry_kind kind)
{
    return task->retries.used[kind] < allowed(task->job, kind);
}

void retry_choose(const struct engine *engine, const struct task *task, bool cluster_at_fault,
                  struct outcome *outcome)
{
    enum retry_kind kind = kind_of(outcome);
    /* A step that has damaged our files is stopped as failed, and would do so again. */
    bool worthwhile = kind == RETRY_FAILED ? !task->attempt.stop.verdict : cluster_at_fault;
    const char *nodes = outcome->bad_nodes;

    if (!worthwhile || !retry_is_left(task, kind) || engine->cancelled_at ||
        fail_fast_ends(engine, task))
        return;
    outcome->next = NEXT_RETRY;
    notify(&engine->hooks.notifier, "job '%s': %s%s%s%s; trying again (%ld of %ld)",
           task->job->name, outcome->job.reason, nodes ? " (on " : "", text_or(nodes, ""),
           nodes ? ")" : "", task->retries.used[kind] + 1, allowed(task->job, kind));
}

void retry_count(struct task *task, const struct outcome *outcome)
{
    struct retry_state *retries = &task->retries;
    enum retry_kind kind = kind_of(outcome);

    retries->used[kind]++;
    if (kind != RETRY_FAILED)
        return;
    replace(&retries->last_failure, xstrdup(outcome->job.reason));
    VEC_EACH (test, &outcome->job.failed_tests)
        shape_copy(&test_case_shape, VEC_PUSH(&retries->failed_tests), test);
}

static bool lists(const struct job_result *job, const struct test_case *test)
{
    VEC_EACH (flaky, &job->flaky_tests)
        if (text_same(flaky->name, test->name) && text_same(flaky->step, test->step))
            return true;
    return false;
}

static void add_flaky_tests(const struct retry_state *retries, struct job_result *job)
{
    AUTO(buf) struct buf names = {0};
    size_t added = 0;

    VEC_EACH (test, &retries->failed_tests) {
        if (job->flaky_tests.count == FAILED_TESTS_MAX || lists(job, test))
            continue;
        struct test_case *flaky = VEC_PUSH(&job->flaky_tests);
        shape_copy(&test_case_shape, flaky, test);
        flaky->status = TEST_PASSED;
        flaky->flaky = true;
        AUTO_FREE char *name = text_line(text_or(test->name, "?"), 100);
        if (added++ <= TESTS_NAMED)
            buf_printf(&names, "%s%s", added > 1 ? ", " : "", added > TESTS_NAMED ? "..." : name);
    }
    if (added)
        strv_pushf(&job->notes, "flaky tests, which failed on an earlier attempt: %s", names.data);
}

void retry_mark_flaky(const struct task *task, struct job_result *job)
{
    if (job->verdict != VERDICT_PASSED || !task->retries.used[RETRY_FAILED])
        return;
    job->flaky = true;
    replace(&job->reason,
            xasprintf("flaky: it passed on attempt %zu; before that, %s", task->past_attempts + 1,
                      text_or(task->retries.last_failure, "it failed")));
    add_flaky_tests(&task->retries, job);
}

void retry_state_clear(struct retry_state *retries)
{
    VEC_EACH (test, &retries->failed_tests)
        test_case_clear(test);
    free(retries->failed_tests.items);
    free(retries->last_failure);
}
