#include "cron/nightly_issue.h"

#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "git/commits.h"
#include "github/api.h"
#include "report/markdown.h"
#include "report/redact.h"

enum {
    COMMITS_SHOWN = 50,
    SUBJECT_MAX = 100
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

    buf_printf(&out, "<!-- slurm-ci:%s -->\n", state->issue.marker);
    buf_puts(&out, "slurm-ci keeps this issue up to date, and closes it when a night is green.\n");
    if (state->bisect.conclusion) {
        AUTO_FREE char *conclusion = redact_paths(state->bisect.conclusion);

        buf_puts(&out, "\n**Bisect of ");
        markdown_code(&out, state->bisect.job);
        buf_puts(&out, ":** ");
        markdown_text(&out, conclusion);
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

/* The reply to an attempt at opening it may have been lost. */
static int find_issue(struct nightly_state *series, struct error *err)
{
    struct nightly_issue *issue = &series->state.issue;

    if (!issue->marker || issue->number != UNKNOWN)
        return 0;
    return api_find_issue(&series->remote.client, issue->marker, &issue->number, err);
}

static int write_issue(struct nightly_state *series, struct error *err)
{
    struct nightly_issue *issue = &series->state.issue;
    struct client *client = &series->remote.client;

    if (!issue->marker) {
        issue->marker = random_token(20);
        if (nightly_state_save(series, err) < 0)
            return -1;
    }
    AUTO_FREE char *title = make_title(&series->state);
    AUTO_FREE char *body = make_body(series);
    struct issue_content content = {title, body};
    if (issue->number != UNKNOWN) {
        if (api_update_issue(client, issue->number, &content, err) == 0)
            return 0;
        if (err->kind != ERROR_MISSING)
            return -1;
        issue->number = UNKNOWN;
    }
    if (api_create_issue(client, &content, issue->marker, &issue->number, err) < 0)
        return -1;
    notify(&series->cron->warnings, "opened issue %ld of %s", issue->number, series->remote.name);
    return 0;
}

static int close_issue(struct nightly_state *series, struct error *err)
{
    struct nightly_issue *issue = &series->state.issue;
    struct client *client = &series->remote.client;
    AUTO(buf) struct buf words = {0};

    buf_printf(&words, "The nightly is green again, at %s", series->state.green);
    markdown_text(&words, series->state.flaky);
    buf_putc(&words, '.');
    if (issue->number != UNKNOWN &&
        (api_keep_comment(client, issue->number, "green", words.data, err) < 0 ||
         api_close_issue(client, issue->number, err) < 0) &&
        err->kind != ERROR_MISSING)
        return -1;
    replace(&issue->marker, NULL);
    issue->number = UNKNOWN;
    return 0;
}

int nightly_issue_update(struct nightly_state *series, struct error *err)
{
    struct nightly_stored *state = &series->state;
    bool red = state->failure || state->fault;

    if (!state->issue.outdated)
        return 0;
    bool failed = find_issue(series, err) < 0 || (red ? write_issue : close_issue)(series, err) < 0;
    state->issue.outdated = failed && error_is_temporary(err);
    if (nightly_state_save(series, failed ? NULL : err) < 0 || failed)
        return fail_context(err, "cannot update the tracking issue");
    return 0;
}
