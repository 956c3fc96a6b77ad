#include "cron/poll_event.h"

#include <string.h>

#include "base/text.h"
#include "git/commits.h"
#include "plan/job_file.h"
#include "plan/on.h"

const char *poll_event_name(const struct poll_request *item)
{
    if (item->pull == UNKNOWN)
        return item->base ? "merge_group" : "push";
    return item->comment == UNKNOWN ? "pull_request" : "issue_comment";
}

/* Where they cannot be known, every job runs. */
static void find_paths(struct poll_state *poll, const struct poll_request *item, const char *mirror,
                       struct request *request)
{
    struct event *event = &request->event;
    AUTO_FREE char *base = xstrdup(item->before);

    if (item->base) {
        AUTO_FREE char *tip = remote_head(&poll->remote, item->base, NULL);

        replace(&base, tip ? git_merge_base(mirror, tip, item->commit, NULL) : NULL);
        request->base_commit = xstrdup(base);
    }
    event->paths_known =
        base && git_changed_paths(mirror, base, item->commit, &event->paths, NULL) == 0;
}

void poll_event_describe(struct request *request, struct poll_state *poll,
                         const struct poll_request *item, const char *mirror)
{
    const struct poll_pull *pull = poll_state_pull(poll, item->pull);
    struct event *event = &request->event;

    event->branch = xstrdup(text_or(item->base, item->branch));
    event->pull_follows = text_same(event->name, "push") && poll->repository->pull_requests;
    find_paths(poll, item, mirror, request);
    if (!pull)
        return;
    event->draft = pull->draft && item->comment == UNKNOWN;
    event->labels_known = true;
    strv_extend(&event->labels, &pull->labels);
}

const char *poll_event_skip_marker(const struct poll_request *item, const char *mirror)
{
    static const char *const markers[] = {"[skip ci]", "[ci skip]", "[no ci]", "[skip actions]",
                                          "[actions skip]"};
    const char *event = poll_event_name(item);

    if (!text_same(event, "push") && !text_same(event, "pull_request"))
        return NULL;
    AUTO_FREE char *message = git_message(mirror, item->commit, NULL);
    if (!message)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(markers); i++)
        if (strcasestr(message, markers[i]))
            return markers[i];
    text_trim(message);
    if (text_ends(message, "\nskip-checks: true") || text_ends(message, "\nskip-checks:true"))
        return "skip-checks: true";
    return NULL;
}

bool poll_event_selects_more(struct poll_state *poll, const struct poll_request *item,
                             const char *mirror)
{
    AUTO_FREE char *text = git_file_text(mirror, item->commit, DEFAULT_JOB_FILE, NULL);
    AUTO(job_file) struct job_file file = {0};
    AUTO(request) struct request now = {.event.name = xstrdup(poll_event_name(item))};
    struct error why;

    if (!text || job_file_parse(&file, text, strlen(text), &why) < 0 ||
        job_file_expand(&file, DEFAULT_MODE, &why) < 0)
        return true;
    poll_event_describe(&now, poll, item, mirror);
    struct event before = now.event;
    before.draft = item->was.draft;
    before.labels = item->was.labels;
    VEC_EACH (group, &file.groups)
        if (on_gains(stack_get(&group->stack, "on"), &before, &now.event))
            return true;
    return false;
}
