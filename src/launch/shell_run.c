#include "launch/shell_run.h"

#include "base/quote.h"
#include "base/template.h"
#include "base/text.h"
#include "cli/say.h"
#include "launch/environment.h"
#include "launch/launch.h"
#include "launch/recall.h"
#include "launch/variables_used.h"
#include "plan/amounts.h"
#include "plan/site_limits.h"
#include "slurm/sbatch.h"
#include "store/workspace.h"

/* What a person would type to run the step again; nothing for a script. */
static char *commands_of(const struct job *job, const struct step *step)
{
    bool launched = step->srun && !job->container;
    struct buf text = {0};

    if (step->script)
        return xstrdup("");
    if (launched)
        buf_puts(&text, step->run ? "srun bash -eo pipefail -c " : "srun ");
    if (!step->run)
        quote_words(&text, &step->argv);
    else if (launched)
        quote_word(&text, step->run);
    else
        buf_puts(&text, step->run);
    return text_trim(buf_take(&text));
}

static char *text_to_run(const struct shell_origin *origin, const struct shell_request *request)
{
    AUTO_FREE char *commands = commands_of(origin->job, origin->step);
    AUTO_FREE char *word = quoted(commands);
    AUTO(strmap) struct strmap values = {0};
    struct buf text = {0};

    strmap_set(&values, "COMMANDS", word);
    if (request->command.count)
        quote_words(&text, &request->command);
    else
        template_render(&text, "shell-start.sh", &values);
    return buf_take(&text);
}

/* All that the step's text could see, and none of its checks. */
static void plan_step(struct step *step, const struct shell_origin *origin,
                      const struct shell_request *request)
{
    const struct step *like = origin->step;

    step->name = xstrdup(like->name);
    step->srun = request->srun;
    strmap_merge(&step->env, &like->env);
    if (!like->script) {
        step->run = text_to_run(origin, request);
        return;
    }
    step->script = text_to_run(origin, request);
    strv_push(&step->interpreter, "bash");
    shape_copy(&batch_shape, &step->batch, &like->batch);
    replace(&step->batch.input, NULL);
    replace(&step->batch.output, NULL);
    replace(&step->batch.error, NULL);
}

/* The same for the job. It has no retry, since nobody would be in that. */
static void plan_job(struct job *job, const struct job *like)
{
    job->name = xstrdup(like->name);
    job->base = xstrdup(like->base);
    job->group = xstrdup(like->group);
    job->variant = xstrdup(like->variant);
    job->shard = like->shard;
    job->shard_name = xstrdup(like->shard_name);
    job->shards = like->shards;
    job->side = like->side;
    job->target = xstrdup(like->target);
    job->node_gpus = like->node_gpus;
    job->setup = xstrdup(like->setup);
    job->container = xstrdup(like->container);
    job->infra_retries = job->preempt_retries = 0;
    strv_extend(&job->mounts, &like->mounts);
    strv_extend(&job->modules, &like->modules);
    strv_extend(&job->exports, &like->exports);
    strmap_merge(&job->env, &like->env);
    strmap_merge(&job->slurm, &like->slurm);
    strmap_set(&job->slurm, "signal", NULL); /* it would end the shell */
}

static int set_time(struct job *job, const char *text, struct error *err)
{
    long seconds;

    if (time_limit_parse(text, &seconds, err) < 0)
        return fail_context(err, "--time");
    AUTO_FREE char *limit = seconds == UNKNOWN ? xstrdup("0") : time_limit_format(seconds);
    strmap_set(&job->slurm, "time", limit);
    return 0;
}

static int make_plan(struct plan *plan, const struct site *site, const struct shell_origin *origin,
                     const struct shell_request *request, struct error *err)
{
    shape_init(&plan_shape, plan);
    plan->mode = xstrdup(origin->run.spec.plan.mode);
    plan->container_runtime = origin->run.spec.plan.container_runtime;
    struct job *job = shape_push(&job_shape, &plan->jobs);
    plan_job(job, origin->job);
    plan_step(shape_push(&step_shape, &job->steps), origin, request);
    if (strmap_get(&job->slurm, "clusters") && origin->outcome->slurm.cluster)
        strmap_set(&job->slurm, "clusters", origin->outcome->slurm.cluster);
    if (request->time && set_time(job, request->time, err) < 0)
        return -1;
    return limits_apply_to_job(site, job, err) < 0 ? fail_context(err, "the shell") : 0;
}

static int make_request(struct request *request, const struct shell_origin *origin,
                        const struct shell_request *shell, struct error *err)
{
    const struct run_spec *earlier = &origin->run.spec;

    request_init(request);
    shape_copy(&origin_shape, &request->origin, &earlier->origin);
    replace(&request->origin.trigger, xstrdup(TRIGGER_SHELL));
    replace(&request->origin.command, NULL);
    request->base_commit = xstrdup(text_or(earlier->plan.base_commit, earlier->base_commit));
    request->lease = shell->lease;
    strv_extend(&request->env, &shell->env);
    return launch_recall_variables(request, earlier, err);
}

static void tell_missing_modules(const char *wanted, const char *loaded)
{
    AUTO(strv) struct strv before = {0};
    AUTO(strv) struct strv now = {0};

    strv_split(&before, text_or(wanted, ""), ":");
    strv_split(&now, text_or(loaded, ""), ":");
    VEC_EACH (module, &before)
        if (!strv_has(&now, *module))
            say("module '%s', which the run had from its submitter, no longer loads", *module);
}

/* A run keeps no environment past its end, but it does keep what that was made from. */
static int recall_environment(struct strmap *env, struct run_spec *spec,
                              const struct shell_origin *origin, const struct site *site,
                              struct error *err)
{
    const struct run_spec *earlier = &origin->run.spec;
    struct plan job = {.jobs = {(struct job *)origin->job, 1}};
    AUTO(strmap) struct strmap here = {0};

    strmap_merge(&spec->inherited, &earlier->inherited);
    sbatch_inherited(&here);
    strmap_set(&spec->inherited, "SLURM_CONF", strmap_get(&here, "SLURM_CONF"));
    strmap_set(&spec->inherited, "SLURM_CONF_SERVER", strmap_get(&here, "SLURM_CONF_SERVER"));
    if (environment_recall(env, &spec->inherited, earlier->loaded_modules, site, err) < 0)
        return -1;
    tell_missing_modules(earlier->loaded_modules, strmap_get(env, "LOADEDMODULES"));
    variables_used_check(env, &job, &(struct strmap){0}, &(struct notifier){0});
    return 0;
}

/* Last, since no later run starts warm from a lasting workspace that a shell has held. */
static int hold_workspace(const struct run *run, const struct shell_origin *origin,
                          struct error *err)
{
    return workspace_lend(&origin->run, origin->job, run) ? 0 : shell_origin_fail_gone(origin, err);
}

static int publish(struct run *run, struct context *context, const struct shell_origin *origin,
                   const struct shell_request *shell, struct error *err)
{
    const struct site *site = &context->site;
    AUTO(request) struct request request = {0};
    AUTO(strmap) struct strmap env = {0};

    run->spec.workspace = xstrdup(origin->workspace);
    if (make_request(&request, origin, shell, err) < 0 ||
        run_make_shell(run, origin->run.id, err) < 0 ||
        make_plan(&run->spec.plan, site, origin, shell, err) < 0 ||
        recall_environment(&env, &run->spec, origin, site, err) < 0)
        return -1;
    return launch_publish_with(run, context, &request, &env, err);
}

int shell_run_create(struct run *run, struct context *context, const struct shell_origin *origin,
                     const struct shell_request *shell, struct error *err)
{
    if (run_begin(run, &context->store, err) < 0)
        return -1;
    if (publish(run, context, origin, shell, err) == 0 && hold_workspace(run, origin, err) == 0)
        return 0;
    run_remove(&context->store, run->id, NULL);
    return -1;
}
