#include "watch/run_reporter.h"

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "github/api.h"
#include "github/reporter.h"
#include "github/sent.h"
#include "report/redact.h"
#include "report/workflow.h"
#include "store/layout.h"
#include "store/newest_run.h"

enum {
    PENDING_SECONDS_MAX = 3 * 24 * 3600
};

struct run_reporter {
    const struct run *run;
    char *folder;
    char *retry;
    struct excerpts excerpts;
    struct reporter *reporter;
};

static bool is_reportable(const struct run *run)
{
    return run && run->spec.report && run->spec.plan.jobs.count > 0 &&
           commit_is_valid(run->spec.origin.commit) &&
           repository_is_valid(run->spec.origin.repository);
}

static bool newer_was_sent(const void *run, bool check_run, const char *name)
{
    return newest_run_is_another(run, check_run ? CHANNEL_CHECK : CHANNEL_STATUS, name);
}

static void note_sent(const void *run, bool check_run, const char *name, bool cancelled)
{
    newest_run_record(run, check_run ? CHANNEL_CHECK : CHANNEL_STATUS, name, cancelled);
}

struct run_reporter *run_reporter_create(const struct run *run, const struct site *site,
                                         const struct notifier *notifier)
{
    if (!is_reportable(run))
        return NULL;
    AUTO_FREE char *folder = run_path(run, RUN_REPORTS);
    AUTO_FREE char *overall = run_path(run, RUN_REPORTS_OVERALL);
    AUTO_FREE char *retry = run->spec.copied_from ? xasprintf("slurm-ci wait %s --ssh %s", run->id,
                                                              run->spec.copied_from)
                                                  : xstrdup("slurm-ci poll");
    struct report_subject subject = {
        .run_id = run->id,
        .origin = &run->spec.origin,
        .plan = &run->spec.plan,
        .detached = run->spec.lease == UNKNOWN,
        .overall = file_exists(overall),
        .folder = folder,
        .retry = retry,
        .order = {newer_was_sent, note_sent, run},
    };
    struct reporter *reporter = reporter_create(&subject, site, notifier);
    if (!reporter)
        return NULL;

    struct run_reporter *self = xcalloc(1, sizeof(*self));
    *self = (struct run_reporter){
        .run = run, .folder = STEAL(folder), .retry = STEAL(retry), .reporter = reporter};
    return self;
}

void run_reporter_update(struct run_reporter *self, const struct result *result)
{
    AUTO(redacted) struct redacted redacted = {0};

    if (!self || !result || !reporter_is_due(self->reporter, result))
        return;
    /* Slurm may have added to a log since its job's verdict. */
    if (result->state == STATE_FINISHED)
        excerpts_clear(&self->excerpts);
    excerpts_read(&self->excerpts, self->run, result);
    redact_run(&redacted, self->run, result, &self->excerpts);
    reporter_update(self->reporter, &redacted.result, &redacted.excerpts);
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
    free(self->folder);
    free(self->retry);
    free(self);
}

bool run_report_is_pending(const struct run *run)
{
    if (!is_reportable(run))
        return false;
    AUTO_FREE char *folder = run_path(run, RUN_REPORTS);
    AUTO_FREE char *result = run_path(run, RUN_RESULT);
    return !sent_is_done(folder) && !(clock_wall() - file_time(result) > PENDING_SECONDS_MAX);
}

int run_report_overall(const struct run *run, struct error *err)
{
    AUTO_FREE char *folder = run_path(run, RUN_REPORTS);
    AUTO_FREE char *overall = run_path(run, RUN_REPORTS_OVERALL);

    return dir_make(folder, 0700, err) < 0 ? -1 : file_replace(overall, "", err);
}

int run_report_summary(const struct run *run, const struct result *result, struct error *err)
{
    AUTO(excerpts) struct excerpts excerpts = {0};

    excerpts_read(&excerpts, run, result);
    return workflow_summary(&excerpts, result, err);
}
