#include "launch/launch.h"

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/say.h"
#include "launch/budget.h"
#include "launch/cache.h"
#include "launch/environment.h"
#include "launch/named_variables.h"
#include "launch/preflight.h"
#include "launch/variables_used.h"
#include "launch/whole_nodes.h"
#include "plan/compare.h"
#include "plan/job_file.h"
#include "script/script.h"
#include "slurm/sbatch.h"
#include "store/run_environment.h"
#include "store/site_id.h"

static char *job_file_path(const struct request *request, const char *folder)
{
    const char *name = text_or(request->file, DEFAULT_JOB_FILE);

    return folder ? path_join(folder, name) : xstrdup(name);
}

static int add_comparison(struct plan *plan, const struct request *request, const struct site *site,
                          struct error *err)
{
    if (!request->compared_commit || !plan->jobs.count)
        return 0;
    plan->base_commit = xstrdup(request->compared_commit);
    plan->expect_red_green = request->expect_red_green;
    return plan_compare(plan, request->rounds, site, err);
}

int launch_plan(struct plan *plan, const struct request *request, const char *folder,
                const struct site *site, const struct notifier *notifier, struct error *err)
{
    AUTO_FREE char *file = job_file_path(request, folder);
    struct plan_request wanted = {
        .file = file,
        .script = request->script,
        .command = request->command,
        .jobs = request->jobs,
        .target = request->target,
        .mode = request->mode,
        .mode_optional = request->mode_optional,
        .slurm = request->slurm,
        .sbatch = request->sbatch,
        .modules = request->modules,
        .container = request->container,
        .artifacts = request->artifacts,
        .junit = request->junit,
        .min_tests = request->min_tests,
        .infra_retries = request->infra_retries,
        .event = request->event.name ? &request->event : NULL,
        .notifier = *notifier,
    };
    AUTO(strmap) struct strmap from_variables = {0};
    struct error why;

    if (environment_sbatch_options(&from_variables, site, err) < 0)
        return -1;
    wanted.from_variables = from_variables;
    if (plan_make(plan, &wanted, site, &why) == 0) {
        launch_plan_caches(plan, request);
        return add_comparison(plan, request, site, err);
    }
    if (request->names_hint && (why.kind == ERROR_MISSING || why.kind == ERROR_NO_SUCH_NAME))
        return fail_as(err, ERROR_NO_SUCH_NAME, "%.1500s; %s", why.text, request->names_hint);
    return fail_from(err, &why);
}

bool launch_wants_git_history(const struct request *request, const char *folder)
{
    AUTO_FREE char *file = job_file_path(request, folder);

    return !request->script && !request->command.count && !request->skip_reason &&
           !request->dry_run && plan_wants_git_history(file);
}

void launch_select(struct run *run, const struct request *request, const char *folder,
                   const struct site *site)
{
    AUTO_FREE char *file = job_file_path(request, folder);
    struct plan_request wanted = {
        .file = file,
        .script = request->script,
        .command = request->command,
        .target = request->target,
        .mode = request->mode,
        .event = request->event.name ? &request->event : NULL,
    };

    if (request->report && !request->skip_reason && !request->compared_commit)
        plan_select(&run->spec.selection, &wanted, site);
}

void launch_describe_origin(struct run_spec *spec, const struct request *request)
{
    AUTO(origin) struct origin before = spec->origin;

    shape_copy(&origin_shape, &spec->origin, &request->origin);
    replace(&spec->origin.name, xstrdup(request->name));
    replace(&spec->origin.site, xstrdup(before.site));
    if (!spec->origin.repository && !spec->origin.folder)
        spec->origin.folder = path_absolute(".");
    secrets_hide_in(&spec->masked, &spec->origin.command);
    spec->origin.accepts_metrics = request->accept_metrics;
    spec->origin.sandbox = before.sandbox;
    spec->report = request->report && !request->reported_elsewhere;
    replace(&spec->artifact_name, xstrdup(request->artifact_name));
}

/* What is tried by hand stays private, unless it reports on a commit. */
static void describe_reporting(struct run_spec *spec, const struct request *request,
                               const struct site *site)
{
    const struct repository *repository = site_repository(site, spec->origin.repository);

    spec->comments = repository && repository->comments;
    spec->publishes_logs = site->publish.run && (!repository || repository->publishes) &&
                           spec->plan.jobs.count &&
                           (request->report || text_same(spec->origin.trigger, "nightly"));
}

void launch_describe(struct run_spec *spec, const struct request *request, const struct site *site)
{
    launch_describe_origin(spec, request);
    replace(&spec->origin.site, xstrdup(site->name));
    spec->origin.sandbox = current_sandbox();
    replace(&spec->base_commit, xstrdup(request->base_commit));
    spec->came_over_ssh = request->reported_elsewhere;
    describe_reporting(spec, request, site);
    spec->lease = request->lease;
    spec->queue_timeout = request->queue_timeout;
    spec->file_delay = site->file_delay;
    spec->log_limit = site->limits.log;
    replace(&spec->skip_reason, xstrdup(request->skip_reason));
    if (!spec->inherited.count)
        sbatch_inherited(&spec->inherited);
}

int launch_environment(struct strmap *env, const struct plan *plan, const struct strmap *named,
                       const struct site *site, struct error *err)
{
    AUTO(strv) struct strv withheld = {0};
    AUTO(strv) struct strv unnamed = {0};

    if (environment_build(env, &withheld, site, err) < 0)
        return -1;
    VEC_EACH (name, &withheld)
        if (!strmap_get(named, *name))
            strv_push(&unnamed, *name);
    AUTO_FREE char *names = strv_join(&unnamed, ", ");
    if (unnamed.count)
        say("some variables of the loaded modules look like credentials and stay behind; if jobs "
            "need them, name them in 'pass-env': %s",
            names);
    variables_used_check(env, plan, named, &say_notifier);
    return 0;
}

int launch_publish(struct run *run, struct context *context, const struct request *request,
                   struct error *err)
{
    return launch_publish_with(run, context, request, &(struct strmap){0}, err);
}

int launch_publish_with(struct run *run, struct context *context, const struct request *request,
                        const struct strmap *given, struct error *err)
{
    const struct plan *plan = &run->spec.plan;
    AUTO(strmap) struct strmap variables = {0};
    AUTO(strmap) struct strmap env = {0};

    if (named_variables_take(&run->spec, request, &variables, err) < 0)
        return -1;
    launch_describe(&run->spec, request, &context->site);
    if (request->report)
        replace(&run->spec.site_id, store_site_id(&run->store, context->site.name));
    run->spec.has_environment = plan->jobs.count;
    strmap_merge(&env, given);
    if (plan->jobs.count && !env.count &&
        launch_environment(&env, plan, &variables, &context->site, err) < 0)
        return -1;
    named_variables_confine(request, &variables, &env);
    if (plan->jobs.count && run_environment_save(run, &env, err) < 0)
        return -1;
    replace(&run->spec.loaded_modules, xstrdup(text_or(strmap_get(&env, "LOADEDMODULES"), "")));
    if (whole_nodes_check(&context->cluster, &context->site, &run->spec.plan, err) < 0)
        return fail_kind(err, ERROR_INPUT);
    if (plan->jobs.count && preflight_check(&context->cluster, plan, err) < 0)
        return fail_kind(err, ERROR_INPUT);
    if (launch_open_caches(run, request, &env, err) < 0)
        return -1;
    AUTO_FREE char *path = run_path(run, RUN_VARIABLES);
    AUTO_FREE char *exports = script_exports(&variables);
    if (run->spec.named_variables && file_replace(path, exports, err) < 0)
        return -1;
    return budget_publish(run, &context->site.limits, err);
}
