#include "engine/cache_end.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"
#include "base/text.h"
#include "engine/cache_key.h"
#include "script/records.h"
#include "store/attempt.h"
#include "store/workspace.h"

#define END_OF_COLOUR "\033[0m"

enum {
    LOG_TAIL = 1 << 20, /* where a build's last words are */
    TARGETS_MAX = 100,
    TARGETS_BYTES_MAX = 1 << 20,
};

static bool was_killed(long status)
{
    return status == 128 + SIGKILL || status == 128 + SIGTERM || status == 128 + SIGINT ||
           status == 128 + SIGHUP;
}

static void add_target(struct strv *targets, const char *target)
{
    while (text_starts(target, "./") || text_starts(target, "../"))
        target = strchr(target, '/') + 1;
    if (*target && targets->count <= TARGETS_MAX && !strv_has(targets, target))
        strv_push(targets, target);
}

/* In every language, the line has "*** [FILE:LINE: TARGET]", or before make 4.2 "*** [TARGET]". */
static void add_targets_of_make(const char *text, struct strv *targets)
{
    for (const char *at = text; (at = strstr(at, "*** ["));) {
        at += strlen("*** [");
        AUTO_FREE char *inside = xstrndup(at, strcspn(at, "]\n"));
        const char *place = strstr(inside, ": ");

        at += strlen(inside);
        add_target(targets, place ? place + 2 : inside);
    }
}

/* The line is "FAILED: ", from Ninja 1.13 on "[code=N] ", and each output with a space after it.
 * That last space tells it from a test's line. Nothing marks a space inside a name. */
static void add_targets_of_ninja(const char *text, struct strv *targets)
{
    for (const char *at = text; (at = strstr(at, "FAILED: "));) {
        at += strlen("FAILED: ");
        AUTO_FREE char *line = xstrndup(at, strcspn(at, "\r\n"));
        AUTO(strv) struct strv outputs = {0};
        char *rest = line;

        at += strlen(line);
        /* A step may take its build folder for configured. Ninja tries that one again anyway. */
        if (!text_ends(line, " ") || strstr(line, "build.ninja "))
            continue;
        if (text_starts(rest, "[code="))
            rest += strcspn(rest, " ") + 1;
        if (text_starts(rest, END_OF_COLOUR))
            rest += strlen(END_OF_COLOUR);
        add_target(targets, text_trim(rest));
        strv_split(&outputs, rest, " ");
        VEC_EACH (output, &outputs)
            add_target(targets, *output);
    }
}

static void add_failed_targets(const char *log, struct strv *targets)
{
    AUTO_CLOSE int fd = file_open_untrusted(log);
    AUTO(buf) struct buf tail = {0};

    if (fd < 0 || lseek(fd, MAX(file_size(log) - LOG_TAIL, 0), SEEK_SET) < 0 ||
        fd_read(fd, 2 * (size_t)LOG_TAIL, &tail) < 0)
        return;
    AUTO_FREE char *text = text_utf8(buf_text(&tail), tail.length);
    add_targets_of_make(text, targets);
    add_targets_of_ninja(text, targets);
}

static bool attempt_ended_by_itself(const struct job *job, const char *folder, struct strv *targets)
{
    AUTO_FREE char *claimant = attempt_claimant(folder);
    AUTO_FREE char *stop = mark_get(folder, ATTEMPT_STOP);
    AUTO_FREE char *path = path_join(folder, ATTEMPT_RECORDS);
    AUTO(records) struct records records = {0};

    if (!claimant)
        return true;
    records_init(&records, job->steps.count);
    records_read(&records, path);
    if (stop || !(records.ended > 0) || records.signal || records.fault)
        return false;
    VEC_EACH (step, &records.steps) {
        AUTO_FREE char *log =
            attempt_step_path(folder, (size_t)(step - records.steps.items), STEP_LOG);

        if (step->timed_out || step->overflowed || was_killed(step->exit_code))
            return false;
        if (step->exit_code > 0)
            add_failed_targets(log, targets);
    }
    return true;
}

/* See supervisor.c for its marks. */
static bool prepare_ended_by_itself(const struct run *run, size_t job, struct strv *targets)
{
    AUTO_FREE char *folder = attempt_prepare_folder(run, job);
    AUTO_FREE char *script = path_join(folder, ATTEMPT_SCRIPT);
    AUTO_FREE char *log = path_join(folder, PREPARE_LOG);
    AUTO_FREE char *second_try = mark_get(folder, PREPARE_KEEPER "2");
    AUTO_FREE char *done = mark_get(folder, PREPARE_DONE);

    if (!file_exists(script))
        return true;
    if (second_try || !done)
        return false;
    done[strcspn(done, " ")] = '\0';
    long status = text_count(done);
    if (status > 0)
        add_failed_targets(log, targets);
    return status != UNKNOWN && !was_killed(status);
}

static bool job_ended_by_itself(const struct run *run, size_t index,
                                const struct job_result *result, struct strv *targets)
{
    AUTO(strv) struct strv numbers = {0};

    /* Slurm's word, as on a kill for memory. An attempt that never started has no run time. */
    VEC_EACH (attempt, &result->attempts)
        if (attempt->run_seconds >= 0 && attempt->verdict != VERDICT_PASSED &&
            attempt->verdict != VERDICT_FAILED)
            return false;
    attempt_numbers(run, index, &numbers);
    VEC_EACH (number, &numbers) {
        AUTO_FREE char *folder = attempt_folder(run, index, text_count(*number));

        if (!attempt_ended_by_itself(&run->spec.plan.jobs.items[index], folder, targets))
            return false;
    }
    return prepare_ended_by_itself(run, index, targets);
}

static void release(const struct run *run, const struct result *result, const struct job *job)
{
    const struct plan *plan = &run->spec.plan;
    AUTO(lasting) struct lasting lasting = {0};
    AUTO(strv) struct strv targets = {0};

    if (!workspace_lasting(run, job, &lasting) || lasting.state != LASTING_HELD)
        return;
    if (!cache_key_has_settings_of(lasting.folder, run)) {
        lasting_change(&lasting, LASTING_SPOILT, run->id);
        return;
    }
    cache_read_cut_short(lasting.folder, &targets); /* a rerun has removed none of them */
    for (size_t i = 0; i < plan->jobs.count; i++)
        if (text_same(plan->jobs.items[i].workspace, job->workspace) &&
            !job_ended_by_itself(run, i, &result->jobs.items[i], &targets))
            return;
    AUTO_FREE char *path = path_join(lasting.folder, LASTING_CUT_SHORT);
    AUTO_FREE char *text = strv_join(&targets, "\n");
    if (targets.count <= TARGETS_MAX && (!targets.count || file_replace(path, text, NULL) == 0))
        lasting_change(&lasting, LASTING_FREE, run->id);
}

void cache_end(const struct run *run, const struct result *result)
{
    AUTO(strv) struct strv done = {0};

    VEC_EACH (job, &run->spec.plan.jobs) {
        if (!job->lasting || strv_has(&done, job->workspace))
            continue;
        strv_push(&done, job->workspace);
        release(run, result, job);
    }
}

void cache_read_cut_short(const char *folder, struct strv *targets)
{
    AUTO_FREE char *path = path_join(folder, LASTING_CUT_SHORT);
    AUTO(buf) struct buf text = {0};

    dir_refresh(folder);
    file_read(path, TARGETS_BYTES_MAX, &text, NULL);
    strv_split(targets, buf_text(&text), "\n");
}

void cache_forget_cut_short(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, LASTING_CUT_SHORT);

    unlink(path);
}

static bool is_tail_of(const char *tail, const char *path)
{
    size_t before = strlen(path) - strlen(tail);

    return text_ends(path, tail) && (before == 0 || path[before - 1] == '/');
}

bool cache_is_cut_short(const struct strv *targets, const char *path)
{
    VEC_EACH (target, targets)
        if (**target == '/' ? is_tail_of(path, *target) : is_tail_of(*target, path))
            return true;
    return false;
}
