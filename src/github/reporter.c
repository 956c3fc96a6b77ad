#include "github/reporter.h"

#include <math.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/signals.h"
#include "base/text.h"
#include "github/api.h"
#include "github/check_run.h"
#include "http/url.h"
#include "report/workflow.h"

/* In seconds. A workflow's token may make 1000 requests an hour, and the runner kills a cancelled
 * step after ten seconds. */
enum {
    PASS_GAP = 1,
    PASS_BUDGET = 2, /* for each request, and for starting on further groups */
    FINAL_BUDGET = 4,
    LATE_BUDGET = 10, /* once the shorter one has failed, and nobody waits for the exit */
    BACKOFF_MIN = 10,
    BACKOFF_MAX = 600,
    REWORDING_GAP_MIN = 2,
    REWORDING_GAP_MAX = 600,
};

enum {
    REWORDINGS_MAX = 500 /* GitHub takes 1000 statuses for one context */
};

struct reporter {
    struct report_subject subject;
    const struct site *site;
    struct notifier notifier;
    struct client client;
    struct sent sent;
    char *url;
    bool finishing; /* it has been given the finished result */
    /* By clock_now(). */
    double next_pass;
    double next_rewording;
    double backoff;
    double rewording_gap;
};

/* One walk over the groups. */
struct pass {
    struct reporter *reporter;
    const struct result *result;
    const struct excerpts *excerpts;
    double end;
    bool may_reword;
    bool reworded;
    bool moved;      /* some group has reached another phase */
    bool wrong_host; /* the run reports to another host than the one that we know */
};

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
    if (notifier)
        reporter->notifier = *notifier;
    if (text_count(origin->workflow_run) != UNKNOWN)
        reporter->url = xasprintf("%s/%s/actions/runs/%s", client.server_url, client.repository,
                                  origin->workflow_run);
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
    free(reporter->url);
    free(reporter);
}

/* A newer run's report stands, except against a failure that has only just happened. */
static bool is_outdated(const struct reporter *reporter, const struct check_text *text,
                        bool wants_check)
{
    const struct report_order *order = &reporter->subject.order;

    if (text_same(text->state, "failure") && !reporter->sent.overdue)
        return false;
    return order->newer_was_sent(order->context, false, text->name) ||
           (wants_check && order->newer_was_sent(order->context, true, text->name));
}

static void note_sent(const struct reporter *reporter, const struct check_text *text,
                      bool check_run)
{
    const struct report_order *order = &reporter->subject.order;

    order->note_sent(order->context, check_run, text->name, text_same(text->phase, "cancelled"));
}

static int deliver(const struct pass *pass, struct sent_entry *entry, const struct view *view,
                   const struct check_text *text, struct error *err)
{
    struct reporter *reporter = pass->reporter;
    bool wants_check = text->is_check && (entry->check != UNKNOWN || !reporter->sent.statuses);
    struct check_run check = {
        .client = &reporter->client,
        .run_id = reporter->subject.run_id,
        .commit = reporter->subject.origin->commit,
        .excerpts = pass->excerpts,
        .sent = &reporter->sent,
        .entry = entry,
        .view = view,
        .text = text,
        .url = reporter->url,
        .outdated = is_outdated(reporter, text, wants_check),
    };
    struct commit_status status = {text->name, text->state, text->title, reporter->url};

    if (wants_check) {
        if (check_run_send(&check, err) == 0) {
            if (entry->check != UNKNOWN)
                note_sent(reporter, text, true);
            return 0;
        }
        if (error_is_temporary(err))
            return -1;
    }
    if (check.outdated)
        return 0;
    if (api_set_status(&reporter->client, check.commit, &status, err) < 0)
        return -1;
    note_sent(reporter, text, false);
    /* Only now: a token that can do neither says nothing about the next one. */
    reporter->sent.statuses |= wants_check && entry->check == UNKNOWN;
    return 0;
}

/* The verdicts of many groups may take long, as long as nobody has asked us to stop. */
static void set_deadline_after_signal(struct reporter *reporter)
{
    if (signals_count() > 0 && reporter->client.deadline == 0)
        reporter->client.deadline = clock_now() + FINAL_BUDGET;
}

static int send_view(struct pass *pass, const struct view *view, struct error *err)
{
    struct reporter *reporter = pass->reporter;
    AUTO(check_text) struct check_text text = {0};
    struct sent_entry *entry;
    bool moved;

    check_text_make(&text, view, reporter->subject.plan);
    entry = sent_entry(&reporter->sent, text.name);
    moved = !text_same(entry->phase, text.phase);
    /* Another process may have seen more of the run than we have. */
    if (entry->final && !(moved && pass->result->state == STATE_FINISHED))
        return 0;
    if (!moved && (text_same(entry->title, text.title) || !pass->may_reword ||
                   entry->rewordings >= REWORDINGS_MAX))
        return 0;
    if (reporter->finishing)
        set_deadline_after_signal(reporter);
    else if (clock_now() > pass->end)
        return 0;
    if (deliver(pass, entry, view, &text, err) < 0)
        return -1;
    replace(&entry->phase, xstrdup(text.phase));
    replace(&entry->title, STEAL(text.title));
    entry->final = text.final;
    entry->rewordings += !moved;
    sent_save(&reporter->sent);
    pass->moved |= moved;
    pass->reworded |= !moved;
    return 0;
}

static int bind_to_host(struct pass *pass, struct error *err)
{
    struct reporter *reporter = pass->reporter;
    const struct report_subject *subject = &reporter->subject;
    struct sent *sent = &reporter->sent;
    AUTO_FREE char *origin = url_origin(reporter->client.api_url);
    AUTO_FREE char *host = digest_of(origin);
    /* A nightly can be a workflow's step too. */
    bool from_workflow = text_same(subject->origin->trigger, "workflow") || in_workflow();

    if (!sent->host) {
        sent->host = xstrdup(host);
        /* Only its maker can end a check run, and a workflow's token ends with the workflow. */
        sent->statuses = subject->detached && from_workflow &&
                         reporter->client.credentials.kind == CREDENTIALS_ENVIRONMENT;
    }
    pass->wrong_host = !text_same(sent->host, host);
    if (pass->wrong_host)
        return fail(err, "the run reports to another host than %s; name that one in the site file",
                    origin);
    return 0;
}

static int send_all(struct pass *pass, struct error *err)
{
    AUTO(view) struct view whole = {0};
    AUTO(view) struct view group = {0};

    if (bind_to_host(pass, err) < 0)
        return -1;
    view_open(&whole, pass->result, NULL);
    /* A failure on the base commit is no failed check. */
    if (pass->result->comparison.base)
        return send_view(pass, &whole, err);
    while (view_next_group(&group, &whole))
        if (send_view(pass, &group, err) < 0)
            return -1;
    return pass->reporter->subject.overall ? send_view(pass, &whole, err) : 0;
}

/* Whether `poll` may fare better. It has the site file's credentials, which can be mended. */
static bool may_work_later(const struct pass *pass, const struct error *why)
{
    const struct github_settings *settings = &pass->reporter->site->github;

    return error_is_temporary(why) || pass->wrong_host || settings->token_file || settings->app_id;
}

static void note_failure(struct reporter *reporter, const struct pass *pass,
                         const struct error *why)
{
    bool later = may_work_later(pass, why);

    /* Trouble that may pass is worth no word before the verdict is held up by it. */
    if (!reporter->sent.warned && (reporter->finishing || !error_is_temporary(why))) {
        AUTO_FREE char *hope = xasprintf("; '%s' will try again", reporter->subject.retry);

        notify(&reporter->notifier, "cannot report run %s to GitHub: %s%s",
               reporter->subject.run_id, why->text, reporter->finishing && later ? hope : "");
        reporter->sent.warned = true;
    }
    reporter->sent.overdue = reporter->finishing;
    sent_save(&reporter->sent);
    if (reporter->finishing && !later)
        sent_mark_done(reporter->sent.folder);
    reporter->backoff = fmin(fmax(2 * reporter->backoff, BACKOFF_MIN), BACKOFF_MAX);
    reporter->next_pass = clock_now() + (error_is_temporary(why) ? reporter->backoff : BACKOFF_MAX);
}

/* New words in the same phase, such as another estimate of the start, go out ever more rarely. */
static void note_success(struct reporter *reporter, const struct pass *pass)
{
    if (pass->moved)
        reporter->rewording_gap = REWORDING_GAP_MIN;
    else if (pass->reworded)
        reporter->rewording_gap =
            fmin(fmax(2 * reporter->rewording_gap, REWORDING_GAP_MIN), REWORDING_GAP_MAX);
    if (pass->moved || pass->reworded)
        reporter->next_rewording = clock_now() + reporter->rewording_gap;
    reporter->backoff = 0;
    if (reporter->finishing)
        sent_mark_done(reporter->sent.folder);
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

bool reporter_is_due(const struct reporter *reporter, const struct result *result)
{
    return (result->state == STATE_FINISHED) != reporter->finishing ||
           clock_now() >= reporter->next_pass;
}

void reporter_update(struct reporter *reporter, const struct result *result,
                     const struct excerpts *excerpts)
{
    struct pass pass = {.reporter = reporter, .result = result, .excerpts = excerpts};
    bool finished = result->state == STATE_FINISHED;
    struct error why;
    int status;

    if (!reporter_is_due(reporter, result))
        return;
    reporter->finishing = finished;
    if (finished)
        set_deadline_after_signal(reporter);
    reporter->next_pass = clock_now() + PASS_GAP;
    pass.may_reword = clock_now() >= reporter->next_rewording;
    if (sent_is_done(reporter->sent.folder) || !take_lock(reporter))
        return;
    reporter->client.budget = !finished                ? PASS_BUDGET
                              : reporter->sent.overdue ? LATE_BUDGET
                                                       : FINAL_BUDGET;
    pass.end = clock_now() + PASS_BUDGET;
    do
        status = send_all(&pass, &why);
    while (status < 0 && why.kind == ERROR_STOPPED && finished);
    if (status == 0)
        note_success(reporter, &pass);
    else
        note_failure(reporter, &pass, &why);
    reporter->next_pass = fmax(reporter->next_pass, clock_now() + PASS_GAP);
    sent_unlock(&reporter->sent);
}
