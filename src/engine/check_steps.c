/* What a job expects of its steps, checked against the files that its attempt left. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "checks/checks.h"
#include "checks/gpu.h"
#include "engine/baseline.h"
#include "engine/internal.h"
#include "plan/resources.h"

/* The copies of that kind which count for the step; with `possible`, also those that might. */
static void list_copies(const struct task *task, size_t index, const char *kind, bool possible,
                        struct strv *paths)
{
    const struct finder *found = shared_reports_of(task, index);
    AUTO_FREE char *prefix = xasprintf("%zu%s", index + 1, kind);
    size_t next = 0;

    VEC_EACH (file, &task->attempt.records.files) {
        enum ownership ownership = FILE_OWN;

        /* Both lists are in the order of copying. Format 1 has only the first. */
        if (found && next < found->files.count &&
            text_same(found->files.items[next].copy, file->name))
            ownership = found->files.items[next++].ownership;
        if (text_starts(file->name, prefix) &&
            (ownership == FILE_OWN || ownership == FILE_COUNTED_HERE ||
             (possible && ownership == FILE_COUNTED_ELSEWHERE)))
            strv_push_owned(paths, attempt_announced_path(task->attempt.folder, file->name));
    }
}

static const struct found_file *find_file(const struct task *task, size_t index,
                                          enum ownership ownership)
{
    const struct finder *found = shared_reports_of(task, index);

    for (size_t i = 0; found && i < found->files.count; i++)
        if (found->files.items[i].ownership == ownership)
            return &found->files.items[i];
    return NULL;
}

/* Whether a test has failed in any file that the step may have written. */
static bool may_have_failed(const struct task *task, size_t index, const struct evidence *own)
{
    struct evidence evidence = *own;
    AUTO(job_result) struct job_result job;

    shape_init(&job_result_shape, &job);
    struct step_result *outcome = shape_push(&step_result_shape, &job.steps);
    evidence.junit = (struct strv){0};
    list_copies(task, index, STEP_JUNIT, true, &evidence.junit);
    free(step_check(&task->job->steps.items[index], &evidence, outcome, &job, NULL));
    strv_clear(&evidence.junit);
    return outcome->tests.failed > 0;
}

static void explain_sharing(const struct task *task, size_t index, const struct evidence *evidence,
                            char **unmet)
{
    const char *advice = "write reports below $SLURM_CI_OUT";
    const struct found_file *doubtful = find_file(task, index, FILE_IN_DOUBT);
    const struct found_file *anothers = find_file(task, index, FILE_ANOTHERS);

    if (doubtful)
        replace(unmet, xasprintf("'%s' may have been written by another job that ran at the same "
                                 "time; %s",
                                 basename(doubtful->path), advice));
    else if (*unmet && anothers && !find_file(task, index, FILE_OWN))
        replace(unmet, xasprintf("%s ('%s' is another job's)", *unmet, basename(anothers->path)));
    else if (!*unmet && find_file(task, index, FILE_COUNTED_ELSEWHERE) &&
             may_have_failed(task, index, evidence))
        *unmet = xasprintf("a test has failed in a file that either this job or another wrote; %s",
                           advice);
    if (*unmet && (doubtful || anothers))
        replace(unmet, text_line(*unmet, 2000));
}

/* Returns what did not hold, or NULL. */
static char *check_step(const struct engine *engine, const struct task *task, size_t index,
                        struct job_result *job, FILE *tests)
{
    const struct attempt *attempt = &task->attempt;
    const struct step *step = &task->job->steps.items[index];
    AUTO_FREE char *log = attempt_step_path(attempt->folder, index, STEP_LOG);
    AUTO_FREE char *samples = attempt_step_path(attempt->folder, index, STEP_GPU_SAMPLES);
    AUTO_FREE char *kept = attempt_step_path(attempt->folder, index, STEP_VARIABLES);
    AUTO_FREE char *workspace = run_workspace(engine->run, task->job);
    AUTO_FREE struct strv *files = xcalloc(step->metrics.count, sizeof(*files));
    AUTO(strmap) struct strmap variables = {0};
    AUTO(job_result) struct job_result scratch;
    struct evidence evidence = {
        log, {0}, files, &variables, samples, workspace, &engine->run->spec.masked};

    shape_init(&job_result_shape, &scratch);
    records_variables(kept, &variables);
    list_copies(task, index, STEP_JUNIT, false, &evidence.junit);
    for (size_t i = 0; i < step->metrics.count; i++) {
        AUTO_FREE char *kind = xasprintf(STEP_METRIC "%zu.", i);

        list_copies(task, index, kind, false, &files[i]);
    }
    /* A further round must hold too, but its tests are counted once. */
    char *unmet = step_check(step, &evidence, &job->steps.items[index],
                             step->repeat ? &scratch : job, step->repeat ? NULL : tests);
    explain_sharing(task, index, &evidence, &unmet);
    strv_clear(&evidence.junit);
    for (size_t i = 0; i < step->metrics.count; i++)
        strv_clear(&files[i]);
    return unmet;
}

static void fail_step(struct step_result *step, const char *unmet, char **first)
{
    if (!unmet || step->verdict != VERDICT_PASSED)
        return;
    step->verdict = VERDICT_FAILED;
    step->reason = xstrdup(unmet);
    if (!*first)
        *first = xasprintf("step '%s': %s", step->name, unmet);
}

static void note_unfinished(const struct step *step, struct job_result *job, char **unmet)
{
    const char *words = "its output never ended: a filter such as tee was still running, perhaps "
                        "for a program that the step left in the background";

    if (step_checks_output(step))
        replace(unmet, xstrdup(words));
    else
        strv_pushf(&job->notes, "step '%s': %s", step->name, words);
}

static bool has_junit(const struct job *job)
{
    VEC_EACH (step, &job->steps)
        if (step->junit.count)
            return true;
    return false;
}

char *check_steps(const struct engine *engine, const struct task *task, struct job_result *job)
{
    AUTO_FREE char *path = path_join(task->attempt.folder, ATTEMPT_TESTS);
    AUTO_FREE char *nodes = path_join(task->attempt.folder, ATTEMPT_NODES);
    AUTO(draft) struct draft draft = {0};
    FILE *tests = NULL;
    char *first = NULL;

    if (job_may_have_gpus(task->job))
        gpu_inventory_read(nodes, job);
    if (has_junit(task->job) && draft_open(&draft, path, 0600, NULL) == 0)
        tests = fdopen(dup(draft.fd), "w");
    for (size_t i = 0; i < job->steps.count; i++) {
        if (isnan(job->steps.items[i].started))
            continue;
        AUTO_FREE char *unmet = check_step(engine, task, i, job, tests);
        if (task->attempt.records.steps.items[i].unfinished)
            note_unfinished(&task->job->steps.items[i], job, &unmet);
        fail_step(&job->steps.items[i], unmet, &first);
    }
    if (tests && fclose(tests) == 0)
        draft_replace(&draft, NULL);

    baseline_apply(engine->baselines, job);
    VEC_EACH (step, &job->steps) {
        AUTO_FREE char *regression = baseline_regression(job, step);

        fail_step(step, regression, &first);
    }
    return first;
}
