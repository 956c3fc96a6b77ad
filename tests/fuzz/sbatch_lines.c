/* #SBATCH lines: whatever they say, no reserved option and no control character gets through. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "plan/gpu_spelling.h"
#include "plan/option_table.h"
#include "plan/options.h"
#include "plan/resources.h"
#include "plan/user_script.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(job) struct job job = {0};
    AUTO(strmap) struct strmap layer = {0};
    AUTO(strv) struct strv tasks = {0};
    struct error err;

    shape_push(&step_shape, &job.steps);
    if (user_script_parse((const char *)data, size, &job, &layer, &tasks, NULL, &err) < 0)
        return 0;
    options_overlay(&job.slurm, &layer);
    VEC_EACH (pair, &job.slurm) {
        const struct sbatch_option *option = sbatch_option_named(pair->key);
        AUTO(strv) struct strv longer = {0};

        sbatch_option_names(pair->key, &longer);
        assert(option ? !option->reserved || !strcmp(option->name, "dependency") : !longer.count);
        assert(!strpbrk(pair->value, "\r\n"));
    }
    assert(job_nodes(&job) >= 1 && job_nodes(&job) <= job_most_nodes(&job));
    assert(job_gpus(&job) >= 0 && job_gpus(&job) <= job_most_gpus(&job));
    assert(job_time_limit(&job) == UNKNOWN || job_time_limit(&job) >= 60);
    gpu_spelling_apply(&job, "v100", size % 2 ? "gres" : "gpus-per-node", &err);
    return 0;
}
