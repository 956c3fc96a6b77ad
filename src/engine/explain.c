/* What the logs add to a verdict that is already decided: a red job's cause, and notes. */
#include <string.h>

#include "base/dir.h"
#include "base/text.h"
#include "checks/cause.h"
#include "engine/internal.h"

/* What was stopped at a limit did not end for anything that it printed. But an error can be why it
 * never ended, as when one rank dies and the others wait. */
static enum rank least_rank(bool stopped)
{
    return stopped ? RANK_UNFINISHED : RANK_ECHO;
}

/* bash starts its messages with the path of our copy of the step's text, which tells nobody
 * anything. */
static void name_script(struct cause *cause, const struct run *run)
{
    const char *ours = strstr(text_or(cause->text, ""), run->id);
    const char *line = ours ? strstr(ours, ".sh: line ") : NULL;

    if (line)
        replace(&cause->text, xasprintf("the script, %s", line + strlen(".sh: ")));
}

/* Returns the rank of what it has kept. */
static enum rank find(struct cause *cause, const struct cause_source *source, const char *step,
                      enum rank least)
{
    enum rank rank = cause_in_log(cause, source);

    if (rank < least) {
        cause_clear(cause);
        return RANK_NONE;
    }
    cause->step = xstrdup(step);
    return rank;
}

/* By default ctest prints no test's output, but has it in its report. */
static void quote_report(struct job_result *job)
{
    VEC_EACH (test, &job->failed_tests) {
        AUTO_FREE char *start = xasprintf("test %s (", test->name);

        if (test->message && text_starts(job->cause.text, start)) {
            AUTO_FREE char *text = xasprintf("%s: %s", job->cause.text, test->message);

            replace(&job->cause.text, text_line(text, CAUSE_MAX));
            return;
        }
    }
}

static void find_cause(struct job_result *job, const struct step_result *step,
                       const struct step_record *record, const struct cause_source *source)
{
    enum rank least = least_rank(job->verdict != VERDICT_FAILED || record->overflowed);

    /* Then a check has failed it, and the reason says all. */
    if (step->exit_code == 0 && step->tests.failed <= 0)
        return;
    if (find(&job->cause, source, step->name, least) == RANK_TEST)
        quote_report(job);
}

static void note_sanitizer(struct job_result *job, const struct step_result *step,
                           const struct cause_source *source)
{
    AUTO(cause) struct cause found = {0};

    if (cause_of_sanitizer(&found, source))
        strv_pushf(&job->notes,
                   "step '%s' exited with 0, but line %ld of its log has a sanitizer's error: %s",
                   step->name, found.line, found.text);
}

void explain_attempt(const struct engine *engine, const struct task *task, struct job_result *job)
{
    const struct step_result *red =
        verdict_blames_code(job->verdict) ? job_deciding_step(job) : NULL;
    AUTO_FREE char *workspace = run_workspace(engine->run, task->job);

    for (size_t i = 0; i < job->steps.count; i++) {
        const struct step_result *step = &job->steps.items[i];
        AUTO_FREE char *log = attempt_step_path(task->attempt.folder, i, STEP_LOG);
        struct cause_source source = {log, workspace, &engine->run->spec.masked};

        if (red && step == red)
            find_cause(job, step, &task->attempt.records.steps.items[i], &source);
        if (step->exit_code == 0)
            note_sanitizer(job, step, &source);
    }
    name_script(&job->cause, engine->run);
}

void explain_preparation(const struct engine *engine, struct task *task)
{
    struct preparation *preparation = &task->preparation;
    AUTO_FREE char *folder = attempt_prepare_folder(engine->run, task->index);
    AUTO_FREE char *log = path_join(folder, PREPARE_LOG);
    AUTO_FREE char *workspace = run_workspace(engine->run, task->job);

    cause_clear(&preparation->cause);
    if (verdict_blames_code(preparation->verdict))
        find(&preparation->cause, &(struct cause_source){log, workspace, &engine->run->spec.masked},
             CAUSE_PREPARE, least_rank(preparation->verdict != VERDICT_FAILED));
    name_script(&preparation->cause, engine->run);
}
