#include "watch/run_reporter.h"

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "github/api.h"
#include "github/reporter.h"
#include "github/sent.h"
#include "report/redact.h"
#include "report/workflow.h"
#include "store/layout.h"
#include "store/logs_url.h"
#include "store/newest_run.h"
#include "store/site_id.h"
#include "watch/publisher.h"

enum {
    PENDING_SECONDS_MAX = 3 * 24 * 3600
};

struct run_reporter {
    const struct run *run;
    char *folder;
    char *retry;
    char *site_id;
    struct event_jobs selection;
    struct excerpts excerpts;
    struct reporter *reporter;
};

static bool is_reportable(const struct run *run)
{
    return run && run->spec.report &&
           (run->spec.plan.jobs.count > 0 || run->spec.selection.known) &&
           commit_is_valid(run->spec.origin.commit) &&
           repository_is_valid(run->spec.origin.repository);
}

static bool newer_was_sent(const void *run, const char *name, bool ended)
{
    return newest_run_is_another(run, name, ended);
}

static bool is_newer(const void *run, const char *id)
{
    return run_is_older(run, id);
}

static void note_sent(const void *run, const char *name, bool cancelled)
{
    newest_run_record(run, name, cancelled);
}

struct run_reporter *run_reporter_create(const struct run *run, const struct site *site,
                                         const struct notifier *notifier)
{
    if (!is_reportable(run))
        return NULL;
    struct run_reporter *self = xcalloc(1, sizeof(*self));
    self->run = run;
    self->folder = run_path(run, RUN_REPORTS);
    self->site_id =
        run->spec.site_id ? xstrdup(run->spec.site_id) : store_site_id(&run->store, NULL);
    run_selection(run, &self->selection);
    self->retry = run->spec.copied_from
                      ? xasprintf("slurm-ci wait %s --ssh %s", run->id, run->spec.copied_from)
                      : xstrdup("slurm-ci poll");
    struct report_subject subject = {
        .run_id = run->id,
        .origin = &run->spec.origin,
        .plan = &run->spec.plan,
        .selection = &self->selection,
        .site_id = self->site_id,
        .detached = run->spec.lease == UNKNOWN,
        .comments = run->spec.comments,
        .shared_folder = run->store.home,
        .retry = self->retry,
        .folder = self->folder,
        .order = {newer_was_sent, is_newer, note_sent, run},
    };
    self->reporter = reporter_create(&subject, site, notifier);
    if (self->reporter)
        return self;
    run_reporter_destroy(self);
    return NULL;
}

void run_reporter_update(struct run_reporter *self, const struct result *result, bool patient)
{
    AUTO(redacted) struct redacted redacted = {0};

    if (!self || !result)
        return;
    AUTO_FREE char *logs_url = result->state == STATE_FINISHED ? logs_url_get(self->run) : NULL;
    struct result linked = *result;
    linked.logs_url = logs_url;
    result = &linked;
    if (!reporter_is_due(self->reporter, result))
        return;
    /* Slurm may have added to a log since its job's verdict. */
    if (result->state == STATE_FINISHED)
        excerpts_clear(&self->excerpts);
    excerpts_read(&self->excerpts, self->run, result);
    redact_run(&redacted, self->run, result, &self->excerpts);
    reporter_update(self->reporter, &redacted.result, &redacted.excerpts, patient);
}

void run_reporter_abandon(struct run_reporter *self, const struct result *stand_in)
{
    run_reporter_update(self, stand_in, true);
    if (self)
        sent_unmark_done(self->folder);
}

bool run_reporter_annotates(const struct run_reporter *self)
{
    return self && reporter_has_check_runs(self->reporter);
}

void run_reporter_destroy(struct run_reporter *self)
{
    if (!self)
        return;
    reporter_destroy(self->reporter);
    excerpts_clear(&self->excerpts);
    shape_clear(&event_jobs_shape, &self->selection);
    free(self->site_id);
    free(self->folder);
    free(self->retry);
    free(self);
}

static bool is_given_up(const struct run *run)
{
    AUTO_FREE char *result = run_path(run, RUN_RESULT);

    return clock_wall() - file_time(result) > PENDING_SECONDS_MAX;
}

bool run_github_is_pending(const struct run *run)
{
    if (!is_reportable(run))
        return false;
    AUTO_FREE char *folder = run_path(run, RUN_REPORTS);
    AUTO_FREE char *logs_url = logs_url_get(run);
    return !sent_is_done(folder, logs_url != NULL) && !is_given_up(run);
}

/* In this order, since the one hands over to the other. */
bool run_report_is_pending(const struct run *run)
{
    return (publisher_is_pending(run) && !is_given_up(run)) || run_github_is_pending(run);
}

int run_report_summary(const struct run *run, const struct result *result, struct error *err)
{
    AUTO(excerpts) struct excerpts excerpts = {0};

    excerpts_read(&excerpts, run, result);
    return workflow_summary(&excerpts, result, err);
}
