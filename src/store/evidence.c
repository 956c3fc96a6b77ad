#include "store/evidence.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "store/attempt.h"

static char *in_latest(const struct run *run, size_t job, const char *name)
{
    AUTO(strv) struct strv numbers = {0};

    attempt_numbers(run, job, &numbers);
    long latest = numbers.count ? text_count(numbers.items[numbers.count - 1]) : 1;
    AUTO_FREE char *folder = attempt_folder(run, job, latest);
    return path_join(folder, name);
}

char *evidence_step_log(const struct run *run, size_t job, size_t step)
{
    AUTO_FREE char *name = xasprintf("steps/%zu.log", step + 1);

    return in_latest(run, job, name);
}

char *evidence_slurm_log(const struct run *run, size_t job)
{
    AUTO_FREE char *log = in_latest(run, job, "slurm.log");
    AUTO_FREE char *prepared = attempt_prepare_folder(run, job);

    return file_exists(log) ? STEAL(log) : path_join(prepared, "log");
}

char *evidence_tests(const struct run *run, size_t job)
{
    return in_latest(run, job, "tests.jsonl");
}

char *evidence_gpu_samples(const struct run *run, size_t job, size_t step)
{
    AUTO_FREE char *name = xasprintf("steps/%zu.gpu", step + 1);

    return in_latest(run, job, name);
}
