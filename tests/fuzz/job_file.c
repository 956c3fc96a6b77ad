/* The job file: one that loads can be expanded and laid over a job in each mode. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "plan/job_file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_mode(const char *bytes, size_t size, const char *mode)
{
    AUTO(job_file) struct job_file file = {0};
    struct event event = {.name = "push", .branch = "release/1.0"};
    struct error err;

    assert(job_file_parse(&file, bytes, size, &err) == 0);
    if (job_file_expand(&file, mode, &err) < 0)
        return;
    if (job_file_choose(&file, &(struct plan_request){.event = &event}, "site", &err) < 0)
        assert(strstr(err.text, "'sites'"));
    VEC_EACH (group, &file.groups) {
        AUTO(job) struct job job = {0};

        for (enum layer layer = 0; layer < LAYER_COUNT; layer++)
            assert(layer_apply(group->stack.layers[layer], &job, 1, &err) == 0);
        assert(job.steps.count && !group->variant == !group->workspace);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(job_file) struct job_file file = {0};
    AUTO(strv) struct strv modes = {0};
    struct error err = {0};

    if (job_file_parse(&file, (const char *)data, size, &err) < 0) {
        assert(*err.text);
        return 0;
    }
    job_file_modes(&file, &modes);
    VEC_EACH (mode, &modes)
        try_mode((const char *)data, size, *mode);
    return 0;
}
