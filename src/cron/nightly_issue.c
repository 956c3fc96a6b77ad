#include "cron/nightly_issue.h"

#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "git/commits.h"
#include "github/api.h"
#include "http/json.h"
#include "report/markdown.h"

enum {
    COMMITS_SHOWN = 50,
    SUBJECT_MAX = 100,
    TITLE_MAX = 250
};

static void put_commits(struct buf *out, struct nightly_state *series)
{
    const struct nightly_stored *state = &series->state;
    AUTO(git_log) struct git_log log = {0};

    if (!state->green) {
        buf_puts(out, "\nNo night has been green yet.\n");
        return;
    }
    buf_printf(out, "\n### Commits since the last green night, at %s\n\n", state->green);
    AUTO_FREE char *mirror = remote_mirror(&series->remote, state->red, NULL, NULL);
    if (!mirror || git_log(mirror, state->green, state->red, &log, NULL) < 0)
        buf_puts(out, "They cannot be listed; the branch may have been rewritten.\n");
    else if (log.count == 0)
        buf_puts(out, "None.\n");
    for (size_t i = 0; i < log.count && i < COMMITS_SHOWN; i++) {
        AUTO_FREE char *subject = text_line(log.items[i].subject, SUBJECT_MAX);
        AUTO_FREE char *author = text_line(log.items[i].author, SUBJECT_MAX / 2);

        buf_printf(out, "- %s ", log.items[i].id);
        markdown_text(out, subject);
        buf_puts(out, " (");
        markdown_text(out, author);
        buf_puts(out, ")\n");
    }
    if (log.count > COMMITS_SHOWN)
        buf_printf(out, "- and %zu more\n", log.count - COMMITS_SHOWN);
}

static char *make_body(struct nightly_state *series)
{
    const struct nightly_stored *state = &series->state;
    struct buf out = {0};

    buf_printf(&out, "<!-- slurm-ci:%s -->\n", state->tracking.marker);
    buf_puts(&out, "slurm-ci keeps this issue up to date, and closes it when a night is green.\n");
    if (state->bisect.conclusion) {
        buf_puts(&out, "\n**Bisect of ");
        markdown_code(&out, state->bisect.job);
        buf_puts(&out, ":** ");
        markdown_text(&out, state->bisect.conclusion);
        buf_putc(&out, '\n');
    }
    if (state->fault)
        buf_printf(&out, "\n## A cluster fault kept the last night from testing the code\n\n%s",
                   state->fault);
    if (state->failure) {
        buf_printf(&out, "\n## The last red night, at %s\n\n%s", state->red, state->failure);
        put_commits(&out, series);
    }
    return buf_take(&out);
}

static char *make_title(const struct nightly_stored *state)
{
    AUTO_FREE char *jobs = strv_join(&state->jobs, ", ");

    return xasprintf("Nightly of %s%s%s%s %s", state->branch, *jobs ? " (" : "", jobs,
                     *jobs ? ")" : "",
                     state->failure ? "is failing" : "could not run: cluster fault");
}

static int match_issue(void *context, json_t *issue, struct error *err)
{
    struct nightly_issue *tracking = context;

    (void)err;
    if (!strstr(text_or(json_text_at(issue, "body"), ""), tracking->marker))
        return 0;
    /* Newest come first, and a later one may quote ours. */
    tracking->number = json_count_at(issue, "number");
    return 0;
}

/* The reply to an attempt at opening it may have been lost. Returns 1 if it is known to exist. */
static int find_issue(void *context, struct error *err)
{
    struct nightly_state *series = context;
    struct nightly_issue *tracking = &series->state.tracking;
    struct listing listing = {.each = match_issue, .context = tracking};

    if (tracking->marker && tracking->number == UNKNOWN &&
        client_list(&series->remote.client, &listing, err, "issues?state=open") < 0)
        return -1;
    return tracking->number != UNKNOWN;
}

static int write_issue(struct nightly_state *series, struct error *err)
{
    struct nightly_issue *tracking = &series->state.tracking;
    AUTO(call) struct call call = {.method = "PATCH", .body = must(json_object())};

    if (!tracking->marker) {
        tracking->marker = random_token(20);
        if (nightly_state_save(series, err) < 0)
            return -1;
    }
    AUTO_FREE char *title = make_title(&series->state);
    AUTO_FREE char *body = make_body(series);
    json_set_cut(call.body, "title", title, TITLE_MAX);
    json_set_cut(call.body, "body", body, MARKDOWN_CHECK_MAX);
    if (tracking->number != UNKNOWN) {
        json_set_text(call.body, "state", "open");
        if (client_call(&series->remote.client, &call, err, "issues/%ld", tracking->number) == 0)
            return 0;
        if (err->kind != ERROR_MISSING)
            return -1;
        json_object_del(call.body, "state");
        tracking->number = UNKNOWN;
    }
    call.method = "POST";
    call.once = true;
    call.happened = (struct http_inquiry){find_issue, series};
    if (client_call(&series->remote.client, &call, err, "issues") < 0)
        return -1;
    if (call.json)
        tracking->number = json_count_at(call.json, "number");
    notify(&series->cron->trouble, "opened issue %ld of %s", tracking->number, series->remote.name);
    return 0;
}

static int close_issue(struct nightly_state *series, struct error *err)
{
    struct nightly_issue *tracking = &series->state.tracking;
    struct client *client = &series->remote.client;
    AUTO(call) struct call call = {.method = "PATCH", .body = must(json_object())};
    AUTO_FREE char *words = xasprintf("The nightly is green again, at %s.", series->state.green);

    json_set_text(call.body, "state", "closed");
    if (tracking->number != UNKNOWN &&
        (api_keep_comment(client, tracking->number, "green", words, err) < 0 ||
         client_call(client, &call, err, "issues/%ld", tracking->number) < 0) &&
        err->kind != ERROR_MISSING)
        return -1;
    replace(&tracking->marker, NULL);
    tracking->number = UNKNOWN;
    return 0;
}

int nightly_issue_update(struct nightly_state *series, struct error *err)
{
    struct nightly_stored *state = &series->state;
    bool red = state->failure || state->fault;

    if (!state->tracking.owed)
        return 0;
    bool failed = find_issue(series, err) < 0 || (red ? write_issue : close_issue)(series, err) < 0;
    state->tracking.owed = failed && error_is_temporary(err);
    if (nightly_state_save(series, failed ? NULL : err) < 0 || failed)
        return fail_context(err, "cannot update the tracking issue");
    return 0;
}
