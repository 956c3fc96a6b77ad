#include "github/event_facts.h"

#include "base/text.h"
#include "git/commits.h"
#include "github/workflow_file.h"

static bool paths_from_git(const struct event_lookup *lookup, struct strv *paths)
{
    const struct workflow_event *event = lookup->event;
    AUTO_FREE char *base = NULL;

    if (!event->before || !lookup->checkout)
        return false;
    base = event->pull.head ? git_merge_base(lookup->folder, event->before, event->commit, NULL)
                            : xstrdup(event->before);
    return base && git_changed_paths(lookup->folder, base, event->commit, paths, NULL) == 0;
}

/* Where they cannot be learnt, every job runs, which is no cause for a warning. */
static bool find_paths(const struct event_lookup *lookup, struct strv *paths)
{
    const struct workflow_event *event = lookup->event;

    if (paths_from_git(lookup, paths))
        return true;
    strv_clear(paths);
    if (!lookup->client)
        return false;
    if (event->pull.head)
        return text_same(event->commit, event->pull.head) &&
               api_pull_request_paths(lookup->client, &event->pull, paths, NULL) == 1;
    return api_push_paths(lookup->client, event->before, event->commit, paths, NULL) == 1;
}

/* The payload has the pull request as it was at the event, and a re-run may come days later. So
 * what either it or GitHub now says may select a job. */
static void find_draft_and_labels(struct event *facts, const struct event_lookup *lookup)
{
    const struct pull_request *then = &lookup->event->pull;
    AUTO(pull_request) struct pull_request now = {0};
    bool by_comment = lookup->event->comment != UNKNOWN;
    bool answered = !by_comment && lookup->client &&
                    api_pull_request(lookup->client, then->number, &now, NULL) == 0;

    if (!by_comment && !answered && lookup->attempt > 1)
        return;
    facts->draft = !by_comment && then->draft && (now.draft || !answered);
    facts->labels_known = true;
    strv_extend(&facts->labels, &then->labels);
    strv_extend(&facts->labels, &now.labels);
    facts->labels_unwatched = !workflow_file_watches("labeled", lookup->folder, lookup->checkout);
}

void event_facts_find(struct event *facts, const struct event_lookup *lookup)
{
    const struct workflow_event *event = lookup->event;

    facts->branch = xstrdup(event->pull.head ? event->pull.base_branch : event->branch);
    facts->tag = xstrdup(event->pull.head ? NULL : event->tag);
    if (!lookup->skipped && event->commit)
        facts->paths_known = find_paths(lookup, &facts->paths);
    facts->pull_follows = event->branch && !text_same(facts->name, "merge_group") &&
                          workflow_file_watches("synchronize", lookup->folder, lookup->checkout);
    /* A fork gets no run but the approved one, so that one cannot leave a job for later. */
    if (!lookup->skipped && event->pull.head && !event->fork)
        find_draft_and_labels(facts, lookup);
}
