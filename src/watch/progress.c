#include "watch/progress.h"

#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/say.h"
#include "report/words.h"

enum {
    COUNT_PAUSE = 10
};

static char *waiting_words(const struct job_result *job)
{
    double wait = clock_parse(job->estimated_start) - clock_wall();

    if (!(wait > 0))
        return xstrdup(job->reason);
    return xasprintf("%s; Slurm expects it to start in %s, at %s", job->reason,
                     duration_text(round(wait)).text, job->estimated_start);
}

static void show_waiting(struct progress *progress, struct shown_job *shown,
                         const struct job_result *job, bool few)
{
    /* The estimate moves all the time, so only its arrival is news. */
    AUTO_FREE char *key = xasprintf("%s%s", job->reason, job->estimated_start ? "+" : "");
    AUTO_FREE char *words = waiting_words(job);

    if (text_same(shown->reason, key) || (!few && strv_has(&progress->reasons, key)))
        return;
    say("job '%s' waits: %s", job->name, words);
    if (!few)
        strv_push(&progress->reasons, key);
    replace(&shown->reason, STEAL(key));
}

static void show_job(struct progress *progress, const struct result *result, size_t index)
{
    const struct job_result *job = &result->jobs.items[index];
    struct shown_job *shown = &progress->jobs.items[index];
    bool few = result->jobs.count <= PROGRESS_FEW_JOBS;
    const char *cause = text_or(job->cause.text, "");

    if (job->carried_from)
        return;
    if (job->slurm.id && !text_same(job->slurm.id, shown->slurm_id)) {
        if (few)
            say("job '%s' is queued as Slurm job %s%s%s%s%s (run %s)", job->name, job->slurm.id,
                job->slurm.partition ? " on " : "", text_or(job->slurm.partition, ""),
                job->slurm.cluster ? " of cluster " : "", text_or(job->slurm.cluster, ""),
                result->run);
        replace(&shown->slurm_id, xstrdup(job->slurm.id));
    }
    if (job->state <= STATE_QUEUED && job->reason && !isatty(2))
        show_waiting(progress, shown, job, few);
    if (job->state == STATE_RUNNING && shown->state != STATE_RUNNING && few)
        say("job '%s' runs on %s after %s in the queue", job->name, text_or(job->slurm.nodes, "?"),
            duration_text(job->queue_seconds).text);
    if (job->state == STATE_FINISHED && shown->state != STATE_FINISHED && result->jobs.count > 1 &&
        (few || (verdict_is_bad(job->verdict) && job->verdict != VERDICT_CANCELLED)))
        say("job '%s' %s: %s%s%s", job->name, words_ending(job->verdict), job->reason,
            *cause ? ": " : "", cause);
    shown->state = job->state;
}

static void show_counts(struct progress *progress, const struct result *result, const size_t *count)
{
    AUTO_FREE char *counts = xasprintf(
        "run %s: %zu jobs waiting, %zu queued, %zu running, %zu finished", result->run,
        count[STATE_WAITING], count[STATE_QUEUED], count[STATE_RUNNING], count[STATE_FINISHED]);

    if (text_same(counts, progress->counts) ||
        (progress->counts && clock_now() - progress->counted_at < COUNT_PAUSE))
        return;
    say("%s", counts);
    progress->counted_at = clock_now();
    replace(&progress->counts, STEAL(counts));
}

static void show_status(struct progress *progress, struct log_follower *follower,
                        const struct job_result *waiting)
{
    double now = clock_now();

    if (!waiting) {
        if (progress->waiting_since)
            log_follower_status(follower, NULL);
        progress->waiting_since = 0;
        return;
    }
    if (!progress->waiting_since)
        progress->waiting_since = now;
    AUTO_FREE char *words = waiting->reason ? waiting_words(waiting) : xstrdup("for Slurm");
    AUTO_FREE char *line =
        xasprintf("slurm-ci: waiting %s: %s",
                  duration_text(floor(now - progress->waiting_since)).text, words);
    log_follower_status(follower, line);
}

void progress_show(struct progress *progress, struct log_follower *follower,
                   const struct result *result)
{
    const struct job_result *waiting = NULL;
    size_t count[COUNT_OF(state_names)] = {0};

    for (size_t i = 0; i < result->jobs.count; i++) {
        const struct job_result *job = &result->jobs.items[i];

        if (i == progress->jobs.count)
            VEC_PUSH(&progress->jobs);
        show_job(progress, result, i);
        count[job->state]++;
        if (job->state <= STATE_QUEUED && (!waiting || waiting->state < job->state))
            waiting = job;
    }
    if (result->jobs.count > PROGRESS_FEW_JOBS && result->state != STATE_FINISHED)
        show_counts(progress, result, count);
    if (isatty(2))
        show_status(progress, follower, count[STATE_RUNNING] ? NULL : waiting);
}

void progress_clear(struct progress *progress)
{
    VEC_EACH (shown, &progress->jobs) {
        free(shown->slurm_id);
        free(shown->reason);
    }
    free(progress->jobs.items);
    free(progress->counts);
    strv_clear(&progress->reasons);
}
