#include "cron/run_commit.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "cron/blame.h"
#include "git/checkout.h"
#include "launch/budget.h"
#include "launch/command_text.h"
#include "launch/dry_run.h"
#include "launch/launch.h"
#include "launch/named_variables.h"
#include "launch/start.h"
#include "plan/job_file.h"

void run_commit_describe(struct request *request, const struct remote *remote, const char *trigger,
                         const char *event, const char *commit)
{
    request_init(request);
    request->origin.trigger = xstrdup(trigger);
    request->origin.event = xstrdup(event);
    request->event.name = xstrdup(event);
    request->origin.repository = xstrdup(remote->name);
    request->origin.server = xstrdup(remote->client.server_url);
    request->origin.commit = xstrdup(commit);
}

int run_commit_begin(struct run *run, const struct cron *cron, struct error *err)
{
    if (run_begin(run, &cron->context.store, err) < 0)
        return -1;
    run->spec.workspace = run_path(run, RUN_WORKSPACE);
    return 0;
}

/* The checkout is about to go, and its path would fill a commit's status. */
static void drop_folder(struct error *err, const char *folder)
{
    AUTO_FREE char *prefix = xasprintf("%s/", folder);

    for (char *at = err->text; (at = strstr(at, prefix));)
        memmove(at, at + strlen(prefix), strlen(at + strlen(prefix)) + 1);
}

/* What runs the same jobs by hand. */
static char *command_by_hand(const struct request *request, const struct plan *plan)
{
    AUTO_FREE char *mode = xasprintf("--mode=%s", plan->mode);
    AUTO(strv) struct strv options = {0};
    AUTO(strv) struct strv groups = {0};

    VEC_EACH (job, &plan->jobs)
        if (!strv_has(&groups, job->group))
            strv_push(&groups, job->group);
    if (!strv_has(&request->settings, mode) && !text_same(plan->mode, DEFAULT_MODE))
        strv_push(&options, mode);
    strv_extend(&options, &request->settings);
    VEC_EACH (file, &request->secret_files)
        if (!request->origin.fork)
            strv_pushf(&options, "--secret=%s", file->key);
    AUTO_FREE char *submit = command_text("submit", &options, &groups, &request->command);
    return xasprintf("git checkout %s && %s", request->origin.commit, submit);
}

static enum run_commit_outcome find_fault(const struct run *run, struct cron *cron,
                                          const struct request *request, const struct error *why)
{
    enum blame blame = blame_request(cron, request, run->spec.workspace, why);

    if (blame == BLAME_COMMIT)
        return COMMIT_BAD_INPUT;
    return blame == BLAME_NAME ? COMMIT_BAD_NAME : COMMIT_BAD_SETUP;
}

static enum run_commit_outcome publish(struct run *run, struct cron *cron, struct request *request,
                                       struct error *err)
{
    if (run->spec.plan.jobs.count) {
        named_variables_of_site(request, &cron->context.site, request->origin.repository);
        replace(&request->origin.command, command_by_hand(request, &run->spec.plan));
    }
    int status = request->dry_run ? dry_run(run, request, &cron->context.site, err)
                                  : launch_publish(run, &cron->context, request, err);
    if (status == 0)
        return COMMIT_STARTED;
    if (err->kind == ERROR_NO_BUDGET)
        return COMMIT_OVER_BUDGET;
    if (err->kind != ERROR_INPUT && err->kind != ERROR_SETUP)
        return COMMIT_TRY_LATER;
    return find_fault(run, cron, request, err);
}

/* It has its plan, and makes a checkout only if it needs one. */
static enum run_commit_outcome start_rerun(struct run *run, struct cron *cron,
                                           struct request *request, struct error *err)
{
    replace(&run->spec.workspace, NULL);
    if (launch_start(run, &cron->context, request, &cron->progress, err) == 0)
        return COMMIT_STARTED;
    if (err->kind == ERROR_NO_BUDGET)
        return COMMIT_OVER_BUDGET;
    return err->kind == ERROR_INPUT || err->kind == ERROR_SETUP ? COMMIT_BAD_NAME
                                                                : COMMIT_TRY_LATER;
}

static enum run_commit_outcome try_to_start(struct run *run, struct cron *cron,
                                            struct remote *remote, struct request *request,
                                            bool may_be_empty, struct error *err)
{
    struct run_spec *spec = &run->spec;
    const char *commit = request->origin.commit;
    AUTO_FREE char *mirror = remote_mirror(remote, commit, NULL, err);
    struct git_access access;

    if (!mirror || remote_access(remote, &access, err) < 0 ||
        git_checkout(&access, mirror, commit, spec->workspace, err) < 0)
        return COMMIT_TRY_LATER;
    if (launch_plan(&spec->plan, request, spec->workspace, &cron->context.site, &cron->progress,
                    err) < 0) {
        drop_folder(err, spec->workspace);
        return find_fault(run, cron, request, err);
    }
    if (!spec->plan.jobs.count && !may_be_empty) {
        fail(err,
             "no job of the job file runs on the event '%s'; add it to a job's 'on', or name "
             "the jobs",
             request->event.name);
        return COMMIT_NO_JOBS;
    }
    if (spec->plan.git_history && spec->plan.jobs.count && !request->dry_run &&
        git_checkout_history(&access, mirror, remote->url, commit, spec->workspace, err) < 0)
        return COMMIT_TRY_LATER;
    /* A night must leave the status of a push alone. */
    if (text_same(request->origin.trigger, "poll"))
        launch_select(run, request, spec->workspace, &cron->context.site);
    return publish(run, cron, request, err);
}

enum run_commit_outcome run_commit(struct run *run, struct cron *cron, struct remote *remote,
                                   struct request *request, bool may_be_empty, struct error *err)
{
    enum run_commit_outcome outcome =
        request->rerun ? start_rerun(run, cron, request, err)
                       : try_to_start(run, cron, remote, request, may_be_empty, err);

    if (outcome != COMMIT_STARTED)
        run_remove(&cron->context.store, run->id, NULL);
    return outcome;
}

bool run_commit_recover(const struct cron *cron, const char *id)
{
    if (!run_id_is_valid(id))
        return false;
    AUTO_FREE char *spec = store_run_path(&cron->context.store, id, RUN_SPEC);
    if (file_size(spec) != UNKNOWN || errno != ENOENT)
        return true;
    run_remove(&cron->context.store, id, NULL);
    return false;
}

bool run_commit_is_over_budget(const struct cron *cron, const struct plan *postponed)
{
    struct error why;

    return postponed->jobs.count &&
           budget_check(&cron->context.store, &cron->context.site.limits, postponed, &why) < 0 &&
           why.kind == ERROR_NO_BUDGET;
}
