#include "store/evidence.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "store/attempt.h"

static char *latest_folder(const struct run *run, size_t job)
{
    AUTO(strv) struct strv numbers = {0};

    attempt_numbers(run, job, &numbers);
    long latest = numbers.count ? text_count(numbers.items[numbers.count - 1]) : 1;
    return attempt_folder(run, job, latest);
}

static char *in_latest(const struct run *run, size_t job, const char *name)
{
    AUTO_FREE char *folder = latest_folder(run, job);

    return path_join(folder, name);
}

char *evidence_step_log(const struct run *run, size_t job, size_t step)
{
    AUTO_FREE char *folder = latest_folder(run, job);

    return attempt_step_path(folder, step, STEP_LOG);
}

char *evidence_slurm_log(const struct run *run, size_t job)
{
    AUTO_FREE char *log = in_latest(run, job, ATTEMPT_SLURM_LOG);
    AUTO_FREE char *prepared = attempt_prepare_folder(run, job);

    return file_exists(log) ? STEAL(log) : path_join(prepared, PREPARE_LOG);
}

char *evidence_tests(const struct run *run, size_t job)
{
    return in_latest(run, job, ATTEMPT_TESTS);
}

char *evidence_gpu_samples(const struct run *run, size_t job, size_t step)
{
    AUTO_FREE char *folder = latest_folder(run, job);

    return attempt_step_path(folder, step, STEP_GPU_SAMPLES);
}
