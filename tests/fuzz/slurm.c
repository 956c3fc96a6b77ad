/* What sbatch, squeue, sacct and the helper print. */
#include <stdint.h>
#include <string.h>

#include "base/text.h"
#include "slurm/answers.h"
#include "slurm/reason.h"
#include "slurm/sbatch.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_as_sbatch(const char *text, int status)
{
    AUTO(process) struct process sbatch = {.status = status};
    AUTO(sbatch_job) struct sbatch_job job = {0};
    struct error err = {0};

    strv_push(&sbatch.argv, "sbatch");
    buf_puts(status ? &sbatch.errors : &sbatch.output, text);
    bool queued =
        sbatch_interpret(&sbatch, &(struct sbatch_request){0}, &job, &err) == SBATCH_QUEUED;
    if (queued ? status || text_count(job.id) <= 0 : job.id || !*err.text || strchr(err.text, '\n'))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO(slurm_jobs) struct slurm_jobs jobs = {0};

    read_as_sbatch(text, 0);
    read_as_sbatch(text, 1);
    answer_read_table(FROM_SQUEUE, text, "|", "", &jobs, NULL);
    answer_read_table(FROM_SACCT, text, "|", "ci", &jobs, NULL);
    VEC_EACH (job, &jobs) {
        AUTO_FREE char *explained = reason_explain(job->reason);

        if (text_count(job->id) == UNKNOWN || !*job->state || strchr(explained, '\n'))
            abort();
    }
    answer_read_helper(text, &jobs, NULL);
    return 0;
}
