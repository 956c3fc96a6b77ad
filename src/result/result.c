#include "result/result.h"

#include <math.h>
#include <sys/param.h>

#include "base/text.h"

const char *const state_names[4] = {"waiting", "queued", "running", "finished"};
static const char *const test_status_names[] = {"passed", "failed", "skipped"};

#define SHAPE_OF struct origin
static const struct field origin_fields[] = {
    FIELD(TEXT, name),
    FIELD(TEXT, site),
    FIELD(TEXT, trigger),
    FIELD(TEXT, series),
    FIELD(TEXT, event),
    FIELD(TEXT, repository),
    FIELD(TEXT, server),
    FIELD(TEXT, folder),
    FIELD(TEXT, subfolder),
    FIELD(TEXT, commit),
    FIELD(BOOL, uncommitted),
    FIELD(TEXT, branch),
    FIELD(BOOL, default_branch),
    FIELD(BOOL, fork),
    FIELD(LONG, pull_request),
    FIELD(TEXT, workflow_run),
    FIELD(LONG, workflow_attempt),
    FIELD(TEXT, rerun_of),
    FIELD(BOOL, accepts_metrics),
    FIELD(BOOL, sandbox),
    FIELD(TEXT, command),
};
const struct shape origin_shape = SHAPE(origin_fields);
#undef SHAPE_OF

#define SHAPE_OF struct test_totals
static const struct field totals_fields[] = {
    FIELD(LONG, total),
    FIELD(LONG, failed),
    FIELD(LONG, skipped),
};
static const struct shape totals_shape = SHAPE(totals_fields);
#undef SHAPE_OF

#define SHAPE_OF struct test_case
static const struct field test_case_fields[] = {
    FIELD(TEXT, name),    FIELD(TEXT, step),    FIELD(ENUM, status, NAMES(test_status_names)),
    FIELD(REAL, seconds), FIELD(TEXT, message), FIELD(TEXT, file),
    FIELD(LONG, line),    FIELD(TEXT, output),  FIELD(BOOL, flaky),
};
const struct shape test_case_shape = SHAPE(test_case_fields);
#undef SHAPE_OF

#define SHAPE_OF struct step_result
static const struct field step_fields[] = {
    FIELD(TEXT, name),
    FIELD(LONG, exit_code),
    FIELD(ENUM, verdict, NAMES(verdict_names)),
    FIELD(TEXT, reason),
    FIELD(REAL, started),
    FIELD(REAL, seconds),
    FIELD(STRUCT, tests, .shape = &totals_shape),
    FIELD(NUMBERS, metrics),
};
const struct shape step_result_shape = SHAPE(step_fields);
#undef SHAPE_OF

#define SHAPE_OF struct metric_result
static const struct field metric_fields[] = {
    FIELD(TEXT, name),      FIELD(REAL, value),    FIELD(ENUM, better, NAMES(better_names)),
    FIELD(REAL, tolerance), FIELD(REAL, baseline), FIELD(LONG, baseline_runs),
    FIELD(BOOL, regressed),
};
const struct shape metric_result_shape = SHAPE(metric_fields);
#undef SHAPE_OF

#define SHAPE_OF struct gpu_result
static const struct field gpu_fields[] = {
    FIELD(TEXT, model),           FIELD(TEXT, driver),
    FIELD(LONG, found),           FIELD(REAL, peak_utilization),
    FIELD(REAL, peak_memory_mib),
};
static const struct shape gpu_shape = SHAPE(gpu_fields);
#undef SHAPE_OF

#define SHAPE_OF struct attempt_result
static const struct field attempt_fields[] = {
    FIELD(TEXT, slurm_id),    FIELD(ENUM, verdict, NAMES(verdict_names)),
    FIELD(TEXT, reason),      FIELD(TEXT, nodes),
    FIELD(REAL, submitted),   FIELD(REAL, queue_seconds),
    FIELD(REAL, run_seconds), FIELD(TEXT, folder),
};
const struct shape attempt_result_shape = SHAPE(attempt_fields);
#undef SHAPE_OF

#define SHAPE_OF struct slurm_result
static const struct field slurm_fields[] = {
    FIELD(TEXT, id),        FIELD(TEXT, state),   FIELD(TEXT, nodes),
    FIELD(TEXT, partition), FIELD(TEXT, cluster),
};
static const struct shape slurm_shape = SHAPE(slurm_fields);
#undef SHAPE_OF

#define SHAPE_OF struct cause
static const struct field cause_fields[] = {
    FIELD(TEXT, step),
    FIELD(LONG, line),
    FIELD(TEXT, text),
};
const struct shape cause_shape = SHAPE(cause_fields);
#undef SHAPE_OF

#define SHAPE_OF struct cache_result
static const struct field cache_fields[] = {
    FIELD(BOOL, warm),
    FIELD(TEXT, reason),
};
const struct shape cache_result_shape = SHAPE(cache_fields);
#undef SHAPE_OF

#define SHAPE_OF struct job_result
static const struct field job_fields[] = {
    FIELD(TEXT, name),
    FIELD(TEXT, base),
    FIELD(TEXT, group),
    FIELD(TEXT, variant),
    FIELD(TEXT, target),
    FIELD(ENUM, side, NAMES(side_names)),
    FIELD(ENUM, state, NAMES(state_names)),
    FIELD(ENUM, verdict, NAMES(verdict_names)),
    FIELD(LONG, exit_code),
    FIELD(TEXT, reason),
    FIELD(STRUCT, cause, .shape = &cause_shape, .optional = true),
    FIELD(TEXT, estimated_start),
    FIELD(BOOL, allow_failure),
    FIELD(BOOL, flaky),
    FIELD(BOOL, first_red),
    FIELD(TEXT, blocked_by),
    FIELD(TEXT, workspace),
    FIELD(TEXT, carried_from),
    FIELD(STRUCT, slurm, .shape = &slurm_shape),
    FIELD(VEC, attempts, .shape = &attempt_result_shape),
    FIELD(LONG, gpus),
    FIELD(REAL, queue_seconds),
    FIELD(REAL, run_seconds),
    FIELD(REAL, gpu_seconds),
    FIELD(VEC, steps, .shape = &step_result_shape),
    FIELD(STRUCT, tests, .shape = &totals_shape),
    FIELD(VEC, failed_tests, .shape = &test_case_shape),
    FIELD(VEC, flaky_tests, .shape = &test_case_shape),
    FIELD(NUMBERS, metrics),
    FIELD(VEC, metric_details, .shape = &metric_result_shape),
    FIELD(STRUCT, gpu, .shape = &gpu_shape),
    FIELD(STRUCT, cache, .shape = &cache_result_shape),
    FIELD(STRV, notes),
};
const struct shape job_result_shape = SHAPE(job_fields);
#undef SHAPE_OF

#define SHAPE_OF struct result
static const struct field result_fields[] = {
    FIELD(LONG, format),
    FIELD(TEXT, run),
    FIELD(ENUM, state, NAMES(state_names)),
    FIELD(ENUM, verdict, NAMES(verdict_names)),
    FIELD(LONG, exit_code),
    FIELD(TEXT, reason),
    {.kind = FIELD_STRUCT, .offset = offsetof(struct result, origin), .shape = &origin_shape},
    FIELD(TEXT, mode),
    FIELD(TEXT, created),
    FIELD(TEXT, finished),
    FIELD(REAL, gpu_seconds),
    FIELD(TEXT, archive),
    FIELD(TEXT, logs_url),
    FIELD(STRUCT, comparison, .shape = &comparison_shape),
    FIELD(VEC, jobs, .shape = &job_result_shape),
};
const struct shape result_shape = SHAPE(result_fields);
#undef SHAPE_OF

static enum verdict as_loaded(enum state state, enum verdict verdict)
{
    return state == STATE_FINISHED && verdict == VERDICT_NONE ? VERDICT_REFUSED : verdict;
}

void result_restore_verdicts(struct result *result)
{
    result->verdict = as_loaded(result->state, result->verdict);
    VEC_EACH (job, &result->jobs)
        job->verdict = as_loaded(job->state, job->verdict);
}

int result_load(struct result *result, const char *path, struct error *err)
{
    int found = shape_load(&result_shape, result, path, err);

    if (found <= 0)
        return found;
    if (result->format != RESULT_FORMAT || !result->run)
        return fail(err, "cannot read '%s': it has format %ld, and this slurm-ci reads format %d",
                    path, result->format, RESULT_FORMAT);
    result_restore_verdicts(result);
    return 1;
}

char *result_format(const struct result *result)
{
    return shape_format(&result_shape, result, SHAPE_PUBLIC);
}

void result_clear(struct result *result)
{
    shape_clear(&result_shape, result);
}

void origin_clear(struct origin *origin)
{
    shape_clear(&origin_shape, origin);
}

void test_case_clear(struct test_case *test)
{
    shape_clear(&test_case_shape, test);
}

void cause_clear(struct cause *cause)
{
    shape_clear(&cause_shape, cause);
}

void job_result_clear(struct job_result *job)
{
    shape_clear(&job_result_shape, job);
}

void test_totals_add(struct test_totals *sum, const struct test_totals *more)
{
    if (more->total == UNKNOWN)
        return;
    sum->total = MAX(sum->total, 0) + more->total;
    sum->failed = MAX(sum->failed, 0) + more->failed;
    sum->skipped = MAX(sum->skipped, 0) + more->skipped;
}

const struct step_result *job_deciding_step(const struct job_result *job)
{
    const struct step_result *last = NULL;

    VEC_EACH (step, &job->steps) {
        if (verdict_is_bad(step->verdict))
            return step;
        if (!isnan(step->started) || step->exit_code != UNKNOWN)
            last = step;
    }
    return last;
}

void job_result_carry(struct job_result *job, const char *run)
{
    if (job->carried_from)
        return;
    job->carried_from = xstrdup(run);
    /* Its cost and its logs stay those of the run in which it ran. */
    job->gpu_seconds = 0;
    job->first_red = false;
    VEC_EACH (attempt, &job->attempts)
        shape_clear(&attempt_result_shape, attempt);
    job->attempts.count = 0;
}

char *job_blocked_reason(const char *blocker)
{
    return xasprintf("not run, because job '%s' did not pass", blocker);
}
