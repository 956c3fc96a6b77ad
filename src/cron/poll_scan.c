#include "cron/poll_scan.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "cron/poll_branches.h"
#include "github/comment.h"

/* A comment may show in the list this many seconds after a later one. */
enum {
    COMMENT_LAG = 10 * 60
};

static struct poll_request *add_for_pull(struct poll_state *poll, enum poll_request_kind kind,
                                         const struct pull_request *pull)
{
    AUTO_FREE char *ref = poll_state_pull_ref(pull->number);
    struct poll_request *item = poll_state_add(poll, kind, ref, pull->head);

    item->pull = pull->number;
    item->own_pull = !pull->fork;
    item->branch = xstrdup(pull->head_branch);
    item->base = xstrdup(pull->base_branch);
    return item;
}

static bool has_waiting_run(const struct poll_state *poll, const struct pull_request *pull)
{
    VEC_EACH (item, &poll->state.requests)
        if (item->kind == POLL_RUN && item->pull == pull->number && item->comment == UNKNOWN &&
            text_same(item->commit, pull->head))
            return true;
    return false;
}

static bool is_news(const struct poll_pull *seen, const struct pull_request *pull)
{
    VEC_EACH (label, &pull->labels)
        if (!strv_has(&seen->labels, *label))
            return true;
    return seen->draft && !pull->draft;
}

/* A request that still waits will go by what is noted here when its turn comes. */
static void note_draft_and_labels(struct poll_state *poll, const struct pull_request *pull)
{
    struct poll_pull *seen = poll_state_pull(poll, pull->number);

    if (!seen) {
        seen = shape_push(&poll_pull_shape, &poll->state.pulls);
        seen->number = pull->number;
        seen->draft = pull->draft;
    } else if (is_news(seen, pull) && !has_waiting_run(poll, pull)) {
        shape_copy(&poll_pull_shape, &add_for_pull(poll, POLL_RUN, pull)->was, seen);
    }
    seen->draft &= pull->draft;
    VEC_EACH (label, &pull->labels)
        if (!strv_has(&seen->labels, *label))
            strv_push(&seen->labels, *label);
}

static void note_pull(struct poll_state *poll, const struct pull_request *pull)
{
    AUTO_FREE char *ref = poll_state_pull_ref(pull->number);
    bool is_new = !text_same(strmap_get(&poll->state.heads, ref), pull->head);
    bool followed = pull->open && poll->repository->pull_requests;

    if (is_new || !followed)
        poll_state_forget_pull(poll, pull->number);
    if (followed && is_new)
        add_for_pull(poll, pull->fork ? POLL_ASK : POLL_RUN, pull);
    /* A fork gets no run but the approved one, so that one cannot leave a job for later. */
    if (followed && !pull->fork)
        note_draft_and_labels(poll, pull);
    strmap_set(&poll->state.heads, ref, pull->open ? pull->head : NULL);
}

static void forget_pull(struct poll_state *poll, long number)
{
    AUTO_FREE char *ref = poll_state_pull_ref(number);

    strmap_set(&poll->state.heads, ref, NULL);
    poll_state_forget_pull(poll, number);
}

static int look_up_pull(struct poll_state *poll, long number, struct error *err)
{
    AUTO(pull_request) struct pull_request pull = {0};

    if (api_pull_request(&poll->remote.client, number, &pull, err) == 0)
        note_pull(poll, &pull);
    else if (err->kind == ERROR_MISSING)
        forget_pull(poll, number);
    else
        return -1;
    return 0;
}

struct open_pulls {
    struct poll_state *poll;
    struct strmap doubtful; /* the known heads that the list has not confirmed */
};

static void open_pulls_clear(struct open_pulls *pulls)
{
    strmap_clear(&pulls->doubtful);
}

static void take_pull(void *context, const struct pull_request *pull)
{
    struct open_pulls *pulls = context;
    AUTO_FREE char *ref = poll_state_pull_ref(pull->number);
    const char *known = strmap_get(&pulls->poll->state.heads, ref);
    bool confirmed = text_same(known, pull->head);

    if (confirmed)
        strmap_set(&pulls->doubtful, ref, NULL);
    if (confirmed || (!known && pulls->poll->repository->pull_requests))
        note_pull(pulls->poll, pull);
}

/* A list can be stale, and can lose an item between two pages. So a pull request that seems to have
 * moved or gone is looked up before a run is cancelled or repeated for it. */
static int scan_pulls(struct poll_state *poll, struct error *err)
{
    AUTO(open_pulls) struct open_pulls pulls = {.poll = poll};

    VEC_EACH (head, &poll->state.heads)
        if (text_starts(head->key, "refs/pull/"))
            strmap_set(&pulls.doubtful, head->key, head->value);
    if (!poll->repository->pull_requests && !pulls.doubtful.count)
        return 0;
    if (api_open_pull_requests(&poll->remote.client, poll->cache, take_pull, &pulls, err) < 0)
        return -1;
    VEC_EACH (head, &pulls.doubtful)
        if (look_up_pull(poll, strtol(head->key + strlen("refs/pull/"), NULL, 10), err) < 0)
            return -1;
    return 0;
}

static int add_for_comment(struct poll_state *poll, const struct issue_comment *comment,
                           struct error *err)
{
    AUTO(comment_command) struct comment_command command = {0};
    AUTO(pull_request) struct pull_request pull = {0};
    struct error why;

    if (!comment_is_command(comment->body) || comment->issue == UNKNOWN)
        return 0;
    enum comment_decision decision =
        comment_decide(&poll->remote.client, comment, &command, &pull, &why);
    if (decision == COMMENT_IGNORED)
        return 0;
    if (decision == COMMENT_UNDECIDED) {
        if (why.kind != ERROR_MISSING)
            return fail_from(err, &why);
        forget_pull(poll, comment->issue);
        return 0;
    }
    note_pull(poll, &pull);

    bool runs = decision == COMMENT_APPROVED;
    enum poll_request_kind kind = command.verb == COMMENT_CANCEL ? POLL_CANCEL : POLL_RUN;
    struct poll_request *item = add_for_pull(poll, runs ? kind : POLL_REPLY, &pull);
    item->rerun = command.verb == COMMENT_RERUN;
    item->comment = comment->id;
    item->reply = runs ? NULL : xstrdup(why.text);
    item->mode = STEAL(command.mode);
    strv_extend(&item->jobs, &command.jobs);
    return 0;
}

struct comments {
    struct poll_state *poll;
    double since;
    bool old; /* they are only noted */
    double latest;
};

static int take_comment(void *context, const struct issue_comment *comment, struct error *err)
{
    struct comments *comments = context;
    struct numbers *seen = &comments->poll->state.comments;
    AUTO_FREE char *id = xasprintf("%ld", comment->id);
    double created = comment->created;

    comments->latest = fmax(comments->latest, created);
    /* The list also has old comments that were edited. */
    if (!(created >= comments->since))
        return 0;
    VEC_EACH (known, seen)
        if (text_same(known->name, id))
            return 0;
    if (!comments->old && add_for_comment(comments->poll, comment, err) < 0)
        return -1;
    *VEC_PUSH(seen) = (struct number){STEAL(id), created};
    return 0;
}

/* `since` moves only with new comments, so an idle pass asks for the same address as the last. With
 * the newest first, each new one changes the first page. */
static int scan_comments(struct poll_state *poll, struct error *err)
{
    struct poll_stored *state = &poll->state;
    struct comments comments = {poll, state->since, isnan(state->since), NAN};
    size_t kept = 0;

    if (comments.old && api_server_time(&poll->remote.client, &comments.since, err) < 0)
        return -1;
    if (api_comments_since(&poll->remote.client, comments.since - 1, poll->cache, take_comment,
                           &comments, err) < 0)
        return -1;
    state->since = fmax(comments.since, comments.latest - COMMENT_LAG);
    VEC_EACH (known, &state->comments) {
        if (known->value < state->since)
            free(known->name);
        else
            state->comments.items[kept++] = *known;
    }
    state->comments.count = kept;
    return 0;
}

int poll_scan(struct poll_state *poll, struct error *err)
{
    if (poll_branches_scan(poll, err) < 0)
        return -1;
    return scan_pulls(poll, err) < 0 ? -1 : scan_comments(poll, err);
}
