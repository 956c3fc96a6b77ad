/* The JUnit and metric files of all of a run's jobs, for telling whose each is. A job whose files a
 * running sibling could have written is not judged until that step has ended too. */
#include <fnmatch.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "checks/checks.h"
#include "engine/internal.h"
#include "script/pattern.h"

enum {
    SOURCES_MAX_BYTES = 64 * 1024 * 1024,
    CLOCK_SLACK = 1 /* seconds; some file systems take the time from their clients */
};

static void step_reports_clear(struct step_reports *step)
{
    VEC_EACH (file, &step->finder.files) {
        free(file->copy);
        free(file->stamp);
        free(file->path);
    }
    free(step->finder.files.items);
    for (enum job_word word = 0; word < WORD_COUNT; word++)
        free(step->finder.words[word]);
    strv_clear(&step->patterns);
}

void shared_reports_clear(struct shared_reports *reports)
{
    VEC_EACH (step, &reports->steps)
        step_reports_clear(step);
    free(reports->steps.items);
}

/* Two spellings of one path must compare equal. */
static char *full_path(const char *workspace, const char *path)
{
    AUTO_FREE char *joined = path_join(workspace, path);
    AUTO(strv) struct strv names = {0};
    struct buf full = {0};

    strv_split(&names, joined, "/");
    VEC_EACH (name, &names) {
        if (text_same(*name, "..") && full.length)
            buf_truncate(&full, (size_t)(strrchr(full.data, '/') - full.data));
        else if (!text_same(*name, "."))
            buf_printf(&full, "/%s", *name);
    }
    return buf_take(&full);
}

static void add_pattern(struct step_reports *step, const char *workspace, const char *pattern,
                        const struct strmap *variables)
{
    AUTO_FREE char *expanded = pattern ? pattern_expand(pattern, variables, true) : NULL;
    AUTO(strmap) struct strmap root = {0};

    if (!expanded)
        return;
    strmap_set(&root, "ROOT", workspace);
    AUTO_FREE char *escaped = pattern_expand("$ROOT", &root, true);
    struct buf loose = {0};
    AUTO_FREE char *full = full_path(escaped, expanded);
    /* For fnmatch(), a star crosses folders. That may match too much, which only makes us wait. */
    for (const char *at = full; *at; at += text_starts(at, "**/") ? 3 : 1)
        buf_putc(&loose, *at);
    strv_push_owned(&step->patterns, buf_take(&loose));
}

static void name_job(struct finder *finder, const struct job *job, const char *folder)
{
    if (job->shard >= 0) {
        finder->words[WORD_SHARD] = xasprintf("%ld", job->shard);
        finder->words[WORD_SHARD_FROM_ONE] = xasprintf("%ld", job->shard + 1);
    }
    finder->words[WORD_SHARD_NAME] = xstrdup(job->shard_name);
    finder->words[WORD_SLURM_ID] = attempt_claimant(folder);
    finder->words[WORD_VARIANT] = xstrdup(job->variant);
    finder->words[WORD_JOB] = xstrdup(job->base);
}

static size_t chosen_at(const struct step_reports *step, const char *path)
{
    VEC_EACH (pattern, &step->patterns)
        if (fnmatch(*pattern, path, 0) == 0)
            return strnlen(path, strcspn(*pattern, "*?["));
    return 0;
}

/* The file has a copy's name, its stamp and its source, each with a NUL after it. */
static void read_sources(struct step_reports *step, const char *path, const char *workspace)
{
    AUTO_CLOSE int fd = file_open_untrusted(path);
    AUTO(buf) struct buf text = {0};
    const char *field[3];
    size_t count = 0;

    if (fd < 0 || fd_read(fd, SOURCES_MAX_BYTES, &text) < 0)
        return;
    for (size_t at = 0; at < text.length; at += strlen(text.data + at) + 1) {
        field[count++ % 3] = text.data + at;
        if (count % 3)
            continue;
        struct found_file *file = VEC_PUSH(&step->finder.files);
        *file = (struct found_file){xstrdup(field[0]), xstrdup(field[1]),
                                    full_path(workspace, field[2])};
        file->chosen_at = chosen_at(step, file->path);
        file->is_metric = strstr(file->copy, STEP_METRIC);
    }
}

/* Whether the script has announced that file of the step, and all of it is there. */
static bool has_arrived(const struct records *records, const char *path)
{
    VEC_EACH (file, &records->files)
        if (text_same(file->name, basename(path)))
            return file_size(path) >= file->size;
    return false;
}

static struct step_reports *find_step(const struct task *task, long attempt, size_t index)
{
    VEC_EACH (step, &task->reports.steps)
        if (step->attempt == attempt && step->index == index)
            return step;
    return NULL;
}

/* Until the script has kept the step's variables, the step has not begun. */
static struct step_reports *add_step(struct task *task, size_t index, const char *folder,
                                     const char *workspace, const struct records *records)
{
    AUTO_FREE char *kept = attempt_step_path(folder, index, STEP_VARIABLES);
    AUTO(strmap) struct strmap variables = {0};

    if (!has_arrived(records, kept))
        return NULL;
    struct step_reports *step = VEC_PUSH(&task->reports.steps);
    step->index = index;
    step->finder.job = task->index;
    step->finder.started = file_time(kept);
    step->finder.ended = NAN;
    name_job(&step->finder, task->job, folder);
    records_variables(kept, &variables);
    VEC_EACH (pattern, &task->job->steps.items[index].junit)
        add_pattern(step, workspace, *pattern, &variables);
    VEC_EACH (metric, &task->job->steps.items[index].metrics)
        add_pattern(step, workspace, metric->file, &variables);
    return step;
}

/* With `over`, the attempt will record no more. Returns whether anything is new. */
static bool read_attempt(const struct run *run, struct task *task, long number,
                         const struct records *records, bool over)
{
    AUTO_FREE char *folder = attempt_folder(run, task->index, number);
    AUTO_FREE char *workspace = run_workspace(run, task->job);
    bool changed = false;

    for (size_t i = 0; i < records->steps.count; i++) {
        const struct step_record *record = &records->steps.items[i];
        struct step_reports *step = find_step(task, number, i);
        AUTO_FREE char *sources = attempt_step_path(folder, i, STEP_SOURCES);

        if (!step && !isnan(record->started) && step_has_reports(&task->job->steps.items[i]) &&
            (step = add_step(task, i, folder, workspace, records))) {
            step->attempt = number;
            changed = true;
        }
        if (!step || !isnan(step->finder.ended) ||
            !(over || (record->exit_code != UNKNOWN && has_arrived(records, sources))))
            continue;
        step->finder.ended = fmax(file_time(sources), step->finder.started);
        read_sources(step, sources, workspace);
        changed = true;
    }
    return changed;
}

static bool read_task(const struct run *run, struct task *task)
{
    const struct attempt *attempt = &task->attempt;
    long last_over = attempt->number - (task->result->state != STATE_FINISHED);
    bool changed = false;

    while (task->reports.attempts_read < last_over) {
        AUTO_FREE char *folder = attempt_folder(run, task->index, ++task->reports.attempts_read);
        AUTO_FREE char *path = path_join(folder, ATTEMPT_RECORDS);
        AUTO(records) struct records records = {0};

        records_init(&records, task->job->steps.count);
        records_read(&records, path);
        changed |= read_attempt(run, task, task->reports.attempts_read, &records, true);
    }
    if (attempt_has_started(attempt))
        changed |= read_attempt(run, task, attempt->number, &attempt->records,
                                task->reports.judged == attempt->number);
    return changed;
}

static bool could_have_written(const struct step_reports *running, const struct finder *finder)
{
    if (running->finder.job == finder->job || running->finder.started > finder->ended + CLOCK_SLACK)
        return false;
    VEC_EACH (file, &finder->files)
        VEC_EACH (pattern, &running->patterns)
            if (fnmatch(*pattern, file->path, 0) == 0)
                return true;
    return false;
}

static void decide(struct engine *engine)
{
    VEC(struct finder *) ended = {0};
    VEC(struct step_reports *) running = {0};

    EACH_TASK (task, engine) {
        VEC_EACH (step, &task->reports.steps) {
            if (isnan(step->finder.ended))
                *VEC_PUSH(&running) = step;
            else
                *VEC_PUSH(&ended) = &step->finder;
        }
    }
    report_owners_decide(ended.items, ended.count);
    AUTO_FREE bool *open = xcalloc(ended.count, sizeof(*open));
    VEC_EACH (finder, &ended)
        VEC_EACH (step, &running)
            open[(*finder)->group] = open[(*finder)->group] || could_have_written(*step, *finder);
    EACH_TASK (task, engine)
        VEC_EACH (step, &task->reports.steps)
            step->undecided = !isnan(step->finder.ended) && open[step->finder.group];
    free(ended.items);
    free(running.items);
}

/* Files in the attempt's own folder, as below $SLURM_CI_OUT, concern no other job. */
static bool has_shared_files(const struct task *task)
{
    AUTO_FREE char *own = full_path(task->attempt.folder, ".");

    VEC_EACH (step, &task->reports.steps)
        VEC_EACH (file, &step->finder.files)
            if (step->attempt == task->attempt.number && !path_below(file->path, own))
                return true;
    return false;
}

bool shared_reports_are_decided(struct engine *engine, struct task *task)
{
    if (!job_has_reports(task->job))
        return true;
    task->reports.judged = task->attempt.number;
    engine->reports_changed |= read_task(engine->run, task);
    if (!has_shared_files(task))
        return true;
    /* A sibling may have started since we last looked at it. */
    bool look = engine->reports_looked_at < task->attempt.since[PHASE_ENDING];
    if (look)
        engine->reports_looked_at = clock_now();
    EACH_TASK (other, engine) {
        if (!job_has_reports(other->job))
            continue;
        if (look && attempt_is_live(&other->attempt))
            task_look(engine, other, false);
        engine->reports_changed |= read_task(engine->run, other);
    }
    if (engine->reports_changed)
        decide(engine);
    engine->reports_changed = false;
    VEC_EACH (step, &task->reports.steps)
        if (step->attempt == task->attempt.number && step->undecided)
            return false;
    return true;
}

const struct finder *shared_reports_of(const struct task *task, size_t index)
{
    const struct step_reports *step = find_step(task, task->attempt.number, index);

    return step ? &step->finder : NULL;
}
