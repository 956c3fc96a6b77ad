#include "cron/cron.h"

#include "base/text.h"

void cron_fail(struct cron *cron, const char *subject, const struct error *err)
{
    notify(&cron->trouble, "%s%s%s", text_or(subject, ""), subject ? ": " : "", err->text);
    cron->failures++;
}

int cron_needs_slurm(struct error *err)
{
    if (cluster_present(NULL) == 0)
        return 0;
    return fail(err,
                "cannot find 'sbatch' in PATH (%s); cron reads no profile, so put a line PATH=... "
                "with sbatch's folder at the top of the crontab, or start slurm-ci through "
                "'bash -lc'",
                text_or(getenv("PATH"), "not set"));
}

int cron_advance(struct cron *cron, struct run *run, enum pace pace, struct result *result,
                 struct error *err)
{
    int finished = run_result(run, result, err);

    if (finished < 0 || pace == PACE_LOOK)
        return finished;
    if (!finished && run->spec.plan.jobs.count && cron_needs_slurm(err) < 0)
        return -1;
    result_clear(result);
    if (cron->watch(cron, run, pace, result, err) < 0)
        return -1;
    return result->state == STATE_FINISHED;
}

int cron_cancel(struct cron *cron, struct run *run, const char *reason, struct error *err)
{
    AUTO(result) struct result result = {0};

    if (run_request_cancel(run, reason, err) < 0)
        return -1;
    return cron_advance(cron, run, PACE_STEP, &result, err) < 0 ? -1 : 0;
}
