/* A job's options come from the site file, the job file and the crontab together, and neither a
 * limit nor Slurm says which of them it objects to. So two things are tried. The mistake is the
 * owner's if a bare job, which is the same request with no job file, meets the same objection; or
 * if the job is fine without the amounts that the crontab asks for. */
#include "cron/blame.h"

#include <math.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "launch/budget.h"
#include "launch/launch.h"
#include "launch/preflight.h"
#include "plan/resources.h"
#include "plan/site_limits.h"
#include "result/run_verdict.h"

static const struct notifier silent;

static int plan_unlimited(struct plan *plan, const struct cron *cron, const struct request *request,
                          const char *folder, struct error *err)
{
    struct site site = cron->context.site;

    site.limits.nodes = site.limits.gpus = site.limits.time = UNKNOWN;
    site.limits.gpu_hours_per_run = site.limits.gpu_hours_per_day = NAN;
    plan_clear(plan);
    return launch_plan(plan, request, folder, &site, &silent, err);
}

/* Makes a plan of one job, with what the site file says of the target of `like`. */
static int plan_bare(struct plan *plan, const struct cron *cron, const struct request *request,
                     const struct job *like, bool with_gpu)
{
    AUTO(request) struct request bare = {0};
    AUTO(strv) struct strv targets = {0};

    shape_copy(&request_shape, &bare, request);
    strv_clear(&bare.jobs);
    strv_push(&bare.command, "true");
    site_targets(&cron->context.site, &targets);
    if (like->target && strv_has(&targets, like->target))
        replace(&bare.target, xstrdup(like->target));
    replace(&bare.min_tests, NULL);
    if (with_gpu)
        strmap_set(&bare.slurm, "gpus-per-node", "1");
    return plan_unlimited(plan, cron, &bare, NULL, NULL);
}

/* Fills `plan` as if the crontab said only where the jobs run. Fails if it says no more anyway. */
static int plan_without_amounts(struct plan *plan, const struct cron *cron,
                                const struct request *request, const char *folder)
{
    AUTO(request) struct request modest = {0};

    shape_copy(&request_shape, &modest, request);
    strv_clear(&modest.sbatch);
    VEC_EACH (option, &request->slurm)
        if (!text_same(option->key, "partition") && !text_same(option->key, "account") &&
            !text_same(option->key, "qos"))
            strmap_set(&modest.slurm, option->key, NULL);
    if (!request->sbatch.count && modest.slurm.count == request->slurm.count)
        return -1;
    return launch_plan(plan, &modest, folder, &cron->context.site, &silent, NULL);
}

/* What would keep this job from being published, were it the only one. */
static int check_alone(const struct site *site, struct preflight *preflight, struct job *job,
                       struct error *err)
{
    const struct plan alone = {.jobs = {job, 1}};

    if (limits_apply_to_job(site, job, err) < 0 || preflight_check_job(preflight, job, err) < 0)
        return -1;
    return budget_could_fit(&site->limits, &alone, err);
}

static bool fails_when_bare(struct cron *cron, const struct request *request, const char *folder)
{
    const struct site *site = &cron->context.site;
    AUTO(preflight) struct preflight preflight = {&cron->context.cluster};
    AUTO(plan) struct plan plan = {0};
    AUTO(plan) struct plan bare = {0};
    struct error of_job;
    struct error of_bare;

    if (plan_unlimited(&plan, cron, request, folder, NULL) < 0)
        return false;
    VEC_EACH (job, &plan.jobs)
        if (check_alone(site, &preflight, job, &of_job) < 0)
            return plan_bare(&bare, cron, request, job, false) == 0 &&
                   check_alone(site, &preflight, bare.jobs.items, &of_bare) < 0 &&
                   text_same(of_job.text, of_bare.text);
    return false;
}

static bool fits_without_amounts(struct cron *cron, const struct request *request,
                                 const char *folder)
{
    AUTO(plan) struct plan plan = {0};

    return plan_without_amounts(&plan, cron, request, folder) == 0 &&
           preflight_check(&cron->context.cluster, &plan, NULL) == 0 &&
           budget_could_fit(&cron->context.site.limits, &plan, NULL) == 0;
}

enum blame blame_request(struct cron *cron, const struct request *request, const char *folder,
                         const struct error *why)
{
    AUTO_FREE char *named_file = request->file ? path_join(folder, request->file) : NULL;

    if (why->kind == ERROR_SETUP)
        return BLAME_SETUP;
    if (why->kind == ERROR_MISSING || why->kind == ERROR_NO_SUCH_NAME ||
        (named_file && !file_exists(named_file)))
        return BLAME_NAME;
    return fails_when_bare(cron, request, folder) || fits_without_amounts(cron, request, folder)
               ? BLAME_SETUP
               : BLAME_COMMIT;
}

static enum sbatch_answer ask_slurm(struct cron *cron, const struct job *job, struct error *err)
{
    AUTO(preflight) struct preflight preflight = {&cron->context.cluster};

    return preflight_try(&preflight, job, &cron->context.site, err);
}

/* The bare job gets a GPU, to try the site's spelling of them, and a time, which sites demand. */
static enum sbatch_answer ask_bare(struct cron *cron, const struct request *request,
                                   const struct job *job, struct error *err)
{
    AUTO(plan) struct plan bare = {0};

    if (plan_bare(&bare, cron, request, job, false) < 0 ||
        (job_gpus(job) > 0 && job_gpus(bare.jobs.items) <= 0 &&
         plan_bare(&bare, cron, request, job, true) < 0))
        return SBATCH_UNCLEAR;
    limits_apply_to_job(&cron->context.site, bare.jobs.items, NULL);
    if (!strmap_get(&bare.jobs.items->slurm, "time"))
        strmap_set(&bare.jobs.items->slurm, "time", "1");
    return ask_slurm(cron, bare.jobs.items, err);
}

static const struct job *job_named(const struct plan *plan, const char *name)
{
    VEC_EACH (job, &plan->jobs)
        if (text_same(job->name, name))
            return job;
    return NULL;
}

static bool is_taken_without_amounts(struct cron *cron, const struct request *request,
                                     const struct run *run, const char *name)
{
    AUTO(plan) struct plan plan = {0};
    struct error why;

    if (plan_without_amounts(&plan, cron, request, run->spec.workspace) < 0)
        return false;
    const struct job *job = job_named(&plan, name);
    return job && ask_slurm(cron, job, &why) == SBATCH_QUEUED;
}

enum blame blame_refusal(struct cron *cron, const struct request *request, const struct run *run,
                         const struct result *result)
{
    const struct job_result *worst = jobs_worst(result->jobs.items, result->jobs.count, result);
    const struct job *job = worst ? job_named(&run->spec.plan, worst->name) : NULL;
    struct error of_job;
    struct error of_bare;

    if (!job || ask_slurm(cron, job, &of_job) != SBATCH_REFUSED)
        return BLAME_UNKNOWN;
    enum sbatch_answer bare = ask_bare(cron, request, job, &of_bare);
    if (bare != SBATCH_QUEUED && bare != SBATCH_REFUSED)
        return BLAME_UNKNOWN;
    if (bare == SBATCH_REFUSED && text_same(of_job.text, of_bare.text))
        return BLAME_SETUP;
    return is_taken_without_amounts(cron, request, run, job->name) ? BLAME_SETUP : BLAME_COMMIT;
}

int blame_owner(struct error *err)
{
    return fail_context(err, "check the crontab and the site file");
}
