#include "github/reporter.h"

#include <math.h>
#include <stdio.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/signals.h"
#include "base/text.h"
#include "github/pull_comment.h"
#include "github/report_pass.h"
#include "http/url.h"
#include "report/workflow.h"

/* In seconds. A workflow's token may make 1000 requests an hour. */
enum {
    PASS_GAP = 1,
    PASS_BUDGET = 2, /* for each request, and for starting on further groups */
    FINAL_BUDGET = 4,
    LATE_BUDGET = 10, /* once the shorter one has failed */
    BACKOFF_MIN = 10,
    BACKOFF_MAX = 600,
    FINAL_PAUSE_MAX = 8,
    REWORDING_GAP_MIN = 2,
    REWORDING_GAP_MAX = 600,
};

enum {
    REPORTS_PER_GAP = 10 /* each pass reads the page, so a large run makes fewer */
};

struct reporter {
    struct report_subject subject;
    const struct site *site;
    struct client client;
    struct sent sent;
    struct poster poster;
    char *url;
    bool finishing;  /* it has been given the finished result */
    bool published;  /* and that has had its `logs_url` */
    bool wrong_host; /* the run reports to another host than the one that we know */
    /* By clock_now(). */
    double next_pass;
    double next_rewording;
    double backoff;
    double rewording_gap;
};

/* A re-run of a workflow's job has the same plan, and two clusters of a matrix hardly do. */
static struct stamp stamp_of(const struct report_subject *subject)
{
    const struct origin *origin = subject->origin;
    AUTO_FREE char *plan = shape_format(&plan_shape, subject->plan, SHAPE_PRIVATE);
    AUTO_FREE char *leg =
        origin->workflow_run ? xasprintf("%s\n%s", origin->workflow_run, plan) : NULL;
    struct stamp stamp = {.site = stamp_id_of(subject->site_id),
                          .leg = stamp_id_of(leg),
                          .attempt = MAX(origin->workflow_attempt, 1)};

    snprintf(stamp.run, sizeof(stamp.run), "%s", subject->run_id);
    return stamp;
}

/* Only its maker can end a check run, and a workflow's token ends with the workflow. */
static bool has_workflow_token(const struct reporter *reporter)
{
    /* A nightly can be a workflow's step too. */
    return (text_same(reporter->subject.origin->trigger, "workflow") || in_workflow()) &&
           reporter->client.credentials.kind == CREDENTIALS_ENVIRONMENT;
}

struct reporter *reporter_create(const struct report_subject *subject, const struct site *site,
                                 const struct notifier *notifier)
{
    AUTO(client) struct client client = {0};
    const struct origin *origin = subject->origin;
    struct reporter *reporter;

    if (client_open(&client, site, origin->repository, NULL) < 0 ||
        client.credentials.kind == CREDENTIALS_NONE)
        return NULL;
    reporter = xcalloc(1, sizeof(*reporter));
    *reporter = (struct reporter){
        .subject = *subject, .site = site, .client = client, .sent.folder = subject->folder};
    if (text_count(origin->workflow_run) != UNKNOWN)
        reporter->url = xasprintf("%s/%s/actions/runs/%s", client.server_url, client.repository,
                                  origin->workflow_run);
    reporter->poster = (struct poster){
        .client = &reporter->client,
        .commit = origin->commit,
        .url = reporter->url,
        .stamp = stamp_of(subject),
        .sent = &reporter->sent,
        .short_lived = subject->detached && has_workflow_token(reporter),
        .notifier = notifier ? *notifier : (struct notifier){0},
    };
    client = (struct client){0};
    return reporter;
}

bool reporter_has_check_runs(const struct reporter *reporter)
{
    VEC_EACH (entry, &reporter->sent.entries)
        if (entry->check != UNKNOWN)
            return true;
    return false;
}

void reporter_destroy(struct reporter *reporter)
{
    if (!reporter)
        return;
    client_clear(&reporter->client);
    sent_clear(&reporter->sent);
    commit_page_clear(&reporter->poster.page);
    free(reporter->url);
    free(reporter);
}

static int bind_to_host(struct reporter *reporter, struct error *err)
{
    struct sent *sent = &reporter->sent;
    AUTO_FREE char *origin = url_origin(reporter->client.api_url);
    AUTO_FREE char *host = digest_of(origin);

    if (!sent->host) {
        sent->host = xstrdup(host);
        /* GitHub would also file its check runs under another workflow, and drop their link. */
        sent->statuses = has_workflow_token(reporter);
    }
    reporter->wrong_host = !text_same(sent->host, host);
    if (reporter->wrong_host)
        return fail(err, "the run reports to another host than %s; name that one in the site file",
                    origin);
    return 0;
}

/* Whether `poll` may fare better. It has the site file's credentials, which can be mended. */
static bool may_work_later(const struct reporter *reporter, const struct error *why)
{
    const struct github_settings *settings = &reporter->site->github;

    return error_is_temporary(why) || reporter->wrong_host || settings->token_file ||
           settings->app_id;
}

static void note_failure(struct reporter *reporter, const struct error *why)
{
    bool later = may_work_later(reporter, why);

    /* Trouble that may pass is worth no word before the verdict is held up by it. */
    if (!reporter->sent.warned && (reporter->finishing || !error_is_temporary(why))) {
        AUTO_FREE char *hope = xasprintf("; '%s' will try again", reporter->subject.retry);

        notify(&reporter->poster.notifier, "cannot report run %s to GitHub: %s%s",
               reporter->subject.run_id, why->text, reporter->finishing && later ? hope : "");
        reporter->sent.warned = true;
    }
    reporter->sent.overdue = reporter->finishing;
    sent_save(&reporter->sent);
    if (reporter->finishing && !later)
        sent_mark_done(reporter->sent.folder, reporter->published);
    reporter->backoff = fmin(fmax(2 * reporter->backoff, BACKOFF_MIN), BACKOFF_MAX);
    reporter->next_pass = clock_now() + (error_is_temporary(why) ? reporter->backoff : BACKOFF_MAX);
}

/* New words in the same phase, such as another estimate of the start, go out ever more rarely. */
static void note_success(struct reporter *reporter, const struct report_pass *pass)
{
    if (pass->moved)
        reporter->rewording_gap = REWORDING_GAP_MIN;
    else if (pass->reworded)
        reporter->rewording_gap =
            fmin(fmax(2 * reporter->rewording_gap, REWORDING_GAP_MIN), REWORDING_GAP_MAX);
    if (pass->moved || pass->reworded)
        reporter->next_rewording = clock_now() + reporter->rewording_gap;
    reporter->backoff = 0;
    if (reporter->finishing && pass->wait == 0)
        sent_mark_done(reporter->sent.folder, reporter->published);
}

static bool take_lock(struct reporter *reporter)
{
    double end = clock_now() + FINAL_BUDGET;

    while (!sent_lock(&reporter->sent)) {
        if (!reporter->finishing || clock_now() > end)
            return false;
        clock_sleep(0.05);
    }
    return true;
}

/* A token that may not comment must not keep the report pending. */
static int run_pass(struct reporter *reporter, struct report_pass *pass, struct error *why)
{
    if (report_pass_run(pass, why) < 0)
        return -1;
    if (!reporter->finishing || pass->wait > 0 || !reporter->subject.comments ||
        pull_comment_update(pass, why) == 0)
        return 0;
    if (error_is_temporary(why))
        return -1;
    if (!pass->only_links)
        notify(&reporter->poster.notifier, "%s", why->text);
    return 0;
}

static int try_pass(struct reporter *reporter, struct report_pass *pass, bool late,
                    struct error *why)
{
    int status;

    reporter->client.budget = !reporter->finishing ? PASS_BUDGET
                              : late               ? LATE_BUDGET
                                                   : FINAL_BUDGET;
    pass->end = clock_now() + PASS_BUDGET;
    if (bind_to_host(reporter, why) < 0)
        return -1;
    do
        status = run_pass(reporter, pass, why);
    while (status < 0 && why->kind == ERROR_STOPPED && reporter->finishing);
    return status;
}

/* False if a signal has cut it short. */
static bool pause_for(double seconds)
{
    double end = clock_now() + seconds;

    while (!signals_count() && clock_now() < end)
        clock_sleep(fmin(end - clock_now(), 0.1));
    return !signals_count();
}

/* Goes on for as long as verdicts get through, and for the site's retry-time after the last. */
static int keep_trying(struct reporter *reporter, struct report_pass *pass, int status,
                       struct error *why)
{
    double patience = (double)reporter->site->github.retry_time;
    double end = clock_now() + patience;
    bool told = false;

    for (double backoff = 1;
         patience > 0 && (status < 0 ? error_is_temporary(why) : pass->wait > 0);) {
        double pause =
            status == 0 ? pass->wait : fmax(backoff, reporter->client.limited_until - clock_now());

        if (signals_count() || clock_now() + (status < 0 ? pause : 0) > end)
            break;
        if (!told && status == 0)
            notify(&reporter->poster.notifier,
                   "waiting for GitHub's write rate to allow the remaining reports");
        else if (!told)
            notify(&reporter->poster.notifier,
                   "GitHub has not taken the report yet; trying for up to %s",
                   duration_text(patience).text);
        told = true;
        sent_save(&reporter->sent);
        if (!pause_for(pause))
            break;
        pass->moved = false;
        status = try_pass(reporter, pass, true, why);
        backoff = pass->moved ? 1 : fmin(2 * backoff, FINAL_PAUSE_MAX);
        end = pass->moved ? clock_now() + patience : end;
    }
    return status;
}

bool reporter_is_due(const struct reporter *reporter, const struct result *result)
{
    return (result->state == STATE_FINISHED) != reporter->finishing ||
           (result->logs_url && !reporter->published) || clock_now() >= reporter->next_pass;
}

/* A workflow that has watched the run has its log and its archive, and can start it again. */
static void choose_link(struct reporter *reporter, struct report_pass *pass)
{
    const char *logs_url = pass->result->logs_url;

    reporter->published = logs_url != NULL;
    pass->only_links = logs_url && sent_is_done(reporter->sent.folder, false);
    pass->links =
        logs_url && (!reporter->subject.origin->workflow_run || reporter->subject.detached);
    if (!pass->links)
        return;
    replace(&reporter->url, xstrdup(logs_url));
    reporter->poster.url = reporter->url;
}

void reporter_update(struct reporter *reporter, const struct result *result,
                     const struct excerpts *excerpts, bool patient)
{
    struct report_pass pass = {&reporter->subject, &reporter->poster, result, excerpts};
    struct error why;

    if (!reporter_is_due(reporter, result))
        return;
    reporter->finishing = result->state == STATE_FINISHED;
    choose_link(reporter, &pass);
    report_pass_hurry(&reporter->client);
    reporter->next_pass = clock_now() + PASS_GAP;
    pass.may_reword = clock_now() >= reporter->next_rewording;
    if (sent_is_done(reporter->sent.folder, reporter->published) || !take_lock(reporter))
        return;
    int status = try_pass(reporter, &pass, reporter->sent.overdue, &why);
    if (reporter->finishing && patient)
        status = keep_trying(reporter, &pass, status, &why);
    if (status == 0)
        note_success(reporter, &pass);
    else
        note_failure(reporter, &why);
    double gap = PASS_GAP * fmax((double)reporter->sent.entries.count / REPORTS_PER_GAP, 1);
    reporter->next_pass = fmax(reporter->next_pass, clock_now() + gap);
    sent_unlock(&reporter->sent);
}
