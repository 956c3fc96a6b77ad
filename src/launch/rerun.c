#include "launch/rerun.h"

#include "base/dir.h"
#include "base/text.h"
#include "cli/say.h"
#include "git/commits.h"
#include "github/client.h"
#include "launch/launch.h"
#include "launch/recall.h"
#include "launch/rerun_jobs.h"
#include "launch/rerun_workspace.h"
#include "plan/site_limits.h"
#include "store/attempt.h"
#include "store/workspace.h"

bool rerun_take_origin(struct request *request, const struct run_spec *earlier, const char *id)
{
    AUTO(origin) struct origin asked = request->origin;
    struct origin *origin = &request->origin;
    bool own = request->report && text_same(asked.repository, earlier->origin.repository) &&
               text_same(asked.commit, earlier->origin.commit);

    shape_copy(&origin_shape, origin, &earlier->origin);
    replace(&origin->rerun_of, xstrdup(id));
    replace(&origin->workflow_run, own ? STEAL(asked.workflow_run) : NULL);
    origin->workflow_attempt = own ? asked.workflow_attempt : UNKNOWN;
    if (own) {
        /* Format 1 may not say so. A push's run stays that, since it has a push's jobs. */
        origin->fork |= asked.fork && asked.pull_request > 0 && origin->pull_request > 0;
        replace(&origin->server, STEAL(asked.server));
    }
    replace(&request->name, xstrdup(origin->name));
    replace(&request->base_commit, xstrdup(earlier->base_commit));
    request->accept_metrics = origin->accepts_metrics;
    request->report = own;
    return own;
}

static bool has_token(const struct site *site, const char *repository)
{
    AUTO(client) struct client client = {0};

    return client_open(&client, site, repository, NULL) == 0 &&
           client.credentials.kind != CREDENTIALS_NONE;
}

/* Who has reported the earlier run reports this one: this host, or the near side of --ssh. */
static void inherit_report(struct request *request, const struct run_spec *earlier,
                           const struct site *site)
{
    if (!earlier->report && !earlier->site_id)
        return;
    request->reported_elsewhere &= !earlier->report;
    request->report = request->reported_elsewhere || has_token(site, earlier->origin.repository);
    if (!request->report)
        say("commit %s will not hear of this run: there is no token; set GITHUB_TOKEN, or github "
            "in the site file",
            git_short_id(earlier->origin.commit).text);
}

static int complete_request(struct request *request, const struct run *earlier,
                            const struct site *site, struct error *err)
{
    const struct run_spec *spec = &earlier->spec;
    bool names_commit = request->report && !request->origin.workflow_run;

    if (text_same(spec->origin.trigger, TRIGGER_SHELL))
        return fail_as(err, ERROR_INPUT, "it was a shell");
    if (spec->plan.base_commit)
        return fail_as(err, ERROR_INPUT,
                       "it is a comparison, whose two sides are measured together; start a new "
                       "one: %s",
                       text_or(spec->origin.command, "slurm-ci compare"));
    if (!text_same(spec->sandbox, current_sandbox()))
        return fail_as(err, ERROR_INPUT, "it belongs to another cluster");
    if (!rerun_take_origin(request, spec, earlier->id)) {
        if (names_commit)
            return fail_as(err, ERROR_INPUT, "it has not tested the commit of --sha or --pr");
        inherit_report(request, spec, site);
    }
    if (request->queue_timeout == UNKNOWN)
        request->queue_timeout = spec->queue_timeout;
    return launch_recall_variables(request, spec, err);
}

static int carry(const struct run *run, size_t index, const struct result *earlier,
                 struct error *err)
{
    AUTO_FREE char *folder = attempt_folder(run, index, 1);
    AUTO_FREE char *path = path_join(folder, ATTEMPT_OUTCOME);
    AUTO(outcome) struct outcome outcome = {.signalled_in = UNKNOWN};
    struct job_result *job = &outcome.job;

    shape_copy(&job_result_shape, job, &earlier->jobs.items[index]);
    job_result_carry(job, earlier->run);
    return dir_make(folder, 0700, err) < 0 ? -1 : shape_save(&outcome_shape, &outcome, path, err);
}

static int fill_run(struct run *run, struct earlier *earlier, const struct context *context,
                    const struct request *request, const struct notifier *progress,
                    struct error *err)
{
    struct plan *plan = &run->spec.plan;

    plan_clear(plan);
    shape_copy(&plan_shape, plan, &earlier->run.spec.plan);
    shape_clear(&event_jobs_shape, &run->spec.selection);
    run_selection(&earlier->run, &run->spec.selection);
    if (rerun_choose(plan, &earlier->result, &request->rerun_jobs, err) < 0)
        return fail_kind(err, ERROR_INPUT);
    if (rerun_claim(run, earlier, err) < 0 || rerun_place(run, earlier, context, progress, err) < 0)
        return -1;
    if (limits_check_plan(&context->site, plan, err) < 0)
        return fail_kind(err, ERROR_INPUT);
    rerun_name_blockers(plan, &earlier->result);
    for (size_t i = 0; i < plan->jobs.count; i++)
        if (plan->jobs.items[i].carried && carry(run, i, &earlier->result, err) < 0)
            return -1;
    return 0;
}

int rerun_publish(struct run *run, struct context *context, struct request *request,
                  const struct notifier *progress, struct error *err)
{
    AUTO(earlier) struct earlier earlier = {0};

    if (rerun_find(&earlier, &context->store, request, err) < 0)
        return -1;
    if (complete_request(request, &earlier.run, &context->site, err) < 0 ||
        fill_run(run, &earlier, context, request, progress, err) < 0 ||
        launch_publish(run, context, request, err) < 0) {
        workspace_give_back(&earlier.run, run);
        return fail_context(err, "cannot repeat run %s", earlier.run.id);
    }
    size_t all = run->spec.plan.jobs.count;
    notify(progress, "running %zu of the %zu jobs of run %s again",
           all - rerun_count_carried(&run->spec.plan), all, earlier.run.id);
    return 0;
}
