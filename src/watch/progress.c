#include "watch/progress.h"

#include <math.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "cli/say.h"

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

static void tell_waiting(struct progress *news, struct shown_job *told,
                         const struct job_result *job, bool few)
{
    /* The estimate moves all the time, so only its arrival is news. */
    AUTO_FREE char *gist = xasprintf("%s%s", job->reason, job->estimated_start ? "+" : "");
    AUTO_FREE char *words = waiting_words(job);

    if (text_same(told->reason, gist) || (!few && strv_has(&news->reasons, gist)))
        return;
    say("job '%s' waits: %s", job->name, words);
    if (!few)
        strv_push(&news->reasons, gist);
    replace(&told->reason, STEAL(gist));
}

static void tell_job(struct progress *news, const struct result *result, size_t index)
{
    const struct job_result *job = &result->jobs.items[index];
    struct shown_job *told = &news->jobs.items[index];
    bool few = result->jobs.count <= NEWS_FEW_JOBS;

    if (job->slurm.id && !text_same(job->slurm.id, told->slurm_id)) {
        if (few)
            say("job '%s' is queued as Slurm job %s%s%s (run %s)", job->name, job->slurm.id,
                job->slurm.partition ? " on " : "", text_or(job->slurm.partition, ""), result->run);
        replace(&told->slurm_id, xstrdup(job->slurm.id));
    }
    if (job->state <= STATE_QUEUED && job->reason && !isatty(2))
        tell_waiting(news, told, job, few);
    if (job->state == STATE_RUNNING && told->state != STATE_RUNNING && few)
        say("job '%s' runs on %s after %s in the queue", job->name, text_or(job->slurm.nodes, "?"),
            duration_text(job->queue_seconds).text);
    if (job->state == STATE_FINISHED && told->state != STATE_FINISHED && result->jobs.count > 1 &&
        (few || (verdict_is_bad(job->verdict) && job->verdict != VERDICT_CANCELLED)))
        say("job '%s' %s: %s", job->name, verdict_word(job->verdict), job->reason);
    told->state = job->state;
}

static void tell_counts(struct progress *news, const struct result *result, const size_t *count)
{
    AUTO_FREE char *counts = xasprintf(
        "run %s: %zu jobs waiting, %zu queued, %zu running, %zu finished", result->run,
        count[STATE_WAITING], count[STATE_QUEUED], count[STATE_RUNNING], count[STATE_FINISHED]);

    if (text_same(counts, news->counts) ||
        (news->counts && clock_now() - news->counted_at < COUNT_PAUSE))
        return;
    say("%s", counts);
    news->counted_at = clock_now();
    replace(&news->counts, STEAL(counts));
}

static void tell_status(struct progress *news, struct log_follower *display,
                        const struct job_result *waiting)
{
    double now = clock_now();

    if (!waiting) {
        if (news->waiting_since)
            log_follower_status(display, NULL);
        news->waiting_since = 0;
        return;
    }
    if (!news->waiting_since)
        news->waiting_since = now;
    AUTO_FREE char *words = waiting->reason ? waiting_words(waiting) : xstrdup("for Slurm");
    AUTO_FREE char *line = xasprintf("slurm-ci: waiting %s: %s",
                                     duration_text(floor(now - news->waiting_since)).text, words);
    log_follower_status(display, line);
}

void progress_show(struct progress *news, struct log_follower *display, const struct result *result)
{
    const struct job_result *waiting = NULL;
    size_t count[COUNT_OF(state_names)] = {0};

    for (size_t i = 0; i < result->jobs.count; i++) {
        const struct job_result *job = &result->jobs.items[i];

        if (i == news->jobs.count)
            VEC_PUSH(&news->jobs);
        tell_job(news, result, i);
        count[job->state]++;
        if (job->state <= STATE_QUEUED && (!waiting || waiting->state < job->state))
            waiting = job;
    }
    if (result->jobs.count > NEWS_FEW_JOBS && result->state != STATE_FINISHED)
        tell_counts(news, result, count);
    if (isatty(2))
        tell_status(news, display, count[STATE_RUNNING] ? NULL : waiting);
}

void progress_clear(struct progress *news)
{
    VEC_EACH (told, &news->jobs) {
        free(told->slurm_id);
        free(told->reason);
    }
    free(news->jobs.items);
    free(news->counts);
    strv_clear(&news->reasons);
}
