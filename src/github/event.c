#include "github/event.h"

#include <string.h>

#include "base/text.h"
#include "http/json.h"

static char *text_after(const char *text, const char *prefix)
{
    return text && text_starts(text, prefix) ? xstrdup(text + strlen(prefix)) : NULL;
}

static char *commit_at(const json_t *payload, const char *path)
{
    const char *commit = json_text_at(payload, path);

    return commit_is_valid(commit) ? xstrdup(commit) : NULL;
}

static int read_pull_request(struct workflow_event *event, const struct event_source *source,
                             struct error *err)
{
    if (pull_request_read(&event->pull, json_at(source->payload, "pull_request"), NULL) < 0)
        return fail(err, "it lacks the pull request's number, head or base");
    event->commit = xstrdup(event->pull.head);
    event->before = xstrdup(event->pull.base);
    event->fork = event->pull.fork;
    /* For pull_request_target, GITHUB_SHA is a commit of the base. */
    if (!text_same(source->name, "pull_request_target") && commit_is_valid(source->sha))
        event->merge = xstrdup(source->sha);
    return 0;
}

static int read_comment(struct workflow_event *event, const json_t *payload, struct error *err)
{
    if (!json_at(payload, "issue.pull_request")) {
        event->skipped = xstrdup("the comment is not on a pull request");
        return 0;
    }
    /* Whoever edits a comment need not be its author. */
    if (!text_same(json_text_at(payload, "action"), "created")) {
        event->skipped = xstrdup("only a new comment starts a run, not an edited or deleted one");
        return 0;
    }
    event->pull.number = json_count_at(payload, "issue.number");
    event->comment = json_count_at(payload, "comment.id");
    event->commenter = xstrdup(json_text_at(payload, "comment.user.login"));
    event->comment_text = xstrdup(json_text_at(payload, "comment.body"));
    if (event->pull.number <= 0 || event->comment == UNKNOWN || !event->commenter)
        return fail(err, "it lacks the pull request's number, the comment's id or its author");
    return 0;
}

static void read_merge_group(struct workflow_event *event, const json_t *payload)
{
    event->commit = commit_at(payload, "merge_group.head_sha");
    event->before = commit_at(payload, "merge_group.base_sha");
    event->branch = text_after(json_text_at(payload, "merge_group.base_ref"), "refs/heads/");
}

static void read_workflow_run(struct workflow_event *event, const json_t *payload)
{
    long head_repository = json_count_at(payload, "workflow_run.head_repository.id");

    event->commit = commit_at(payload, "workflow_run.head_sha");
    event->branch = xstrdup(json_text_at(payload, "workflow_run.head_branch"));
    event->fork =
        head_repository == UNKNOWN || head_repository != json_count_at(payload, "repository.id");
}

/* A push, and every event that is about the tip of a branch or a tag. */
static void read_ref(struct workflow_event *event, const struct event_source *source)
{
    const json_t *payload = source->payload;
    const char *ref = text_or(source->ref, json_text_at(payload, "ref"));

    event->commit =
        commit_is_valid(source->sha) ? xstrdup(source->sha) : commit_at(payload, "after");
    event->branch = text_after(ref, "refs/heads/");
    event->tag = text_after(ref, "refs/tags/");
    /* A schedule's payload names no repository, but it runs on no other branch. */
    event->default_branch =
        text_same(source->name, "schedule") ||
        (event->branch &&
         text_same(event->branch, json_text_at(payload, "repository.default_branch")));
    if (text_same(source->name, "push")) {
        event->before = event->tag ? NULL : commit_at(payload, "before");
        if (json_is_true(json_at(payload, "deleted")))
            event->skipped = xstrdup("the push deleted its branch or tag");
    } else if (text_same(source->name, "workflow_dispatch")) {
        strv_split(&event->jobs, text_or(json_text_at(payload, "inputs.jobs"), ""), " \t\r\n,");
        event->mode = xstrdup(text_or(json_text_at(payload, "inputs.mode"), NULL));
    }
}

int workflow_event_read(struct workflow_event *event, const struct event_source *source,
                        struct error *err)
{
    const char *name = text_or(source->name, "");

    *event = (struct workflow_event){.comment = UNKNOWN};
    if (text_starts(name, "pull_request"))
        return read_pull_request(event, source, err);
    if (text_same(name, "issue_comment"))
        return read_comment(event, source->payload, err);
    if (text_same(name, "merge_group"))
        read_merge_group(event, source->payload);
    else if (text_same(name, "workflow_run"))
        read_workflow_run(event, source->payload);
    else
        read_ref(event, source);
    return 0;
}

void workflow_event_clear(struct workflow_event *event)
{
    free(event->commit);
    free(event->merge);
    free(event->before);
    free(event->branch);
    free(event->tag);
    pull_request_clear(&event->pull);
    free(event->commenter);
    free(event->comment_text);
    strv_clear(&event->jobs);
    free(event->mode);
    free(event->skipped);
    *event = (struct workflow_event){0};
}
