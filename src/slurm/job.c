#include "slurm/job.h"

#include <stdint.h>
#include <string.h>
#include <sys/wait.h>

#include "base/text.h"

#define SHAPE_OF struct slurm_job
static const struct field job_fields[] = {
    FIELD(TEXT, id),         FIELD(TEXT, name),      FIELD(TEXT, state),
    FIELD(BOOL, completing), FIELD(LONG, exit_code), FIELD(LONG, signal),
    FIELD(TEXT, reason),     FIELD(TEXT, nodes),     FIELD(TEXT, failed_node),
    FIELD(TEXT, partition),  FIELD(LONG, gpus),      FIELD(LONG, submit_time),
    FIELD(LONG, start_time), FIELD(LONG, end_time),  FIELD(LONG, cancelled_by),
    FIELD(TEXT, cluster),
};
const struct shape slurm_job_shape = SHAPE(job_fields);

void slurm_job_clear(struct slurm_job *job)
{
    shape_clear(&slurm_job_shape, job);
}

void slurm_jobs_clear(struct slurm_jobs *jobs)
{
    VEC_EACH (job, jobs)
        slurm_job_clear(job);
    free(jobs->items);
    *jobs = (struct slurm_jobs){0};
}

void slurm_jobs_move(struct slurm_jobs *to, struct slurm_jobs *from, const char *cluster)
{
    VEC_EACH (job, from) {
        replace(&job->cluster, xstrdup(cluster));
        *VEC_PUSH(to) = *job;
    }
    from->count = 0;
}

bool slurm_job_is_live(const struct slurm_job *job)
{
    return text_same(job->state, "PENDING") || text_same(job->state, "RUNNING") ||
           text_same(job->state, "SUSPENDED");
}

void slurm_job_set_status(struct slurm_job *job, long status)
{
    int known = status >= 0 && status <= UINT16_MAX ? (int)status : 0;

    job->exit_code = WIFEXITED(known) ? WEXITSTATUS(known) : 0;
    job->signal = WIFSIGNALED(known) ? WTERMSIG(known) : 0;
}

void slurm_job_set_gpus(struct slurm_job *job, const char *resources)
{
    AUTO(strv) struct strv entries = {0};
    long typed = UNKNOWN;

    /* A site may track all GPUs, those of each type, both or none. */
    job->gpus = UNKNOWN;
    strv_split(&entries, text_or(resources, ""), ",");
    VEC_EACH (entry, &entries) {
        const char *equals = strchr(*entry, '=');
        long count = equals ? text_count(equals + 1) : UNKNOWN;

        if (count == UNKNOWN || count > INT32_MAX)
            continue;
        if (text_starts(*entry, "gres/gpu="))
            job->gpus = count;
        else if (text_starts(*entry, "gres/gpu:"))
            typed = count + (typed == UNKNOWN ? 0 : typed);
    }
    if (job->gpus == UNKNOWN)
        job->gpus = typed;
}

void slurm_job_note_preemption(struct slurm_job *job, bool was_suspended)
{
    if (!was_suspended && (text_same(job->state, "FAILED") || text_same(job->state, "COMPLETED") ||
                           text_same(job->state, "TIMEOUT")))
        replace(&job->state, xstrdup("PREEMPTED"));
}

char *slurm_job_text(const char *text)
{
    static const char *const nothing[] = {"", "None", "None assigned", "(null)", "N/A"};

    for (size_t i = 0; i < COUNT_OF(nothing); i++)
        if (text_same(text, nothing[i]))
            return NULL;
    return xstrdup(text);
}
