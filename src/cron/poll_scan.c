#include "cron/poll_scan.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "github/comment.h"

/* A comment may show in the list this many seconds after a later one. */
enum {
    COMMENT_LAG = 10 * 60
};

static void note_push(struct poll_state *agenda, const char *branch, const char *commit)
{
    AUTO_FREE char *ref = xasprintf("refs/heads/%s", branch);
    const char *before = strmap_get(&agenda->state.heads, ref);

    if (text_same(before, commit))
        return;
    /* This run also stands for pushes that never got theirs. */
    VEC_EACH (chore, &agenda->state.chores) {
        if (chore->kind == POLL_RUN && text_same(chore->ref, ref)) {
            before = chore->before;
            break;
        }
    }
    struct poll_request *chore = poll_state_add(agenda, POLL_RUN, ref, commit);
    chore->branch = xstrdup(branch);
    chore->before = xstrdup(before);
    strmap_set(&agenda->state.heads, ref, commit);
}

static int scan_branch(struct poll_state *agenda, const char *branch, struct error *err)
{
    AUTO_FREE char *commit = api_branch_head(&agenda->remote.client, branch, agenda->cache, err);

    if (!commit)
        return -1;
    note_push(agenda, branch, commit);
    return 0;
}

static struct poll_request *add_for_pull(struct poll_state *agenda, enum poll_request_kind kind,
                                         const struct pull_request *pull)
{
    AUTO_FREE char *ref = poll_state_pull_ref(pull->number);
    struct poll_request *chore = poll_state_add(agenda, kind, ref, pull->head);

    chore->pull = pull->number;
    chore->branch = xstrdup(pull->head_branch);
    chore->base = xstrdup(pull->base_branch);
    return chore;
}

static void note_pull(struct poll_state *agenda, const struct pull_request *pull)
{
    AUTO_FREE char *ref = poll_state_pull_ref(pull->number);
    bool is_new = !text_same(strmap_get(&agenda->state.heads, ref), pull->head);

    if (pull->open && is_new && agenda->repository->pull_requests)
        add_for_pull(agenda, pull->fork ? POLL_ASK : POLL_RUN, pull);
    strmap_set(&agenda->state.heads, ref, pull->open ? pull->head : NULL);
}

static void forget_pull(struct poll_state *agenda, long number)
{
    AUTO_FREE char *ref = poll_state_pull_ref(number);

    strmap_set(&agenda->state.heads, ref, NULL);
}

static int look_up_pull(struct poll_state *agenda, long number, struct error *err)
{
    AUTO(pull_request) struct pull_request pull = {0};

    if (api_pull_request(&agenda->remote.client, number, &pull, err) == 0)
        note_pull(agenda, &pull);
    else if (err->kind == ERROR_MISSING)
        forget_pull(agenda, number);
    else
        return -1;
    return 0;
}

struct open_pulls {
    struct poll_state *agenda;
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
    const char *known = strmap_get(&pulls->agenda->state.heads, ref);

    if (text_same(known, pull->head))
        strmap_set(&pulls->doubtful, ref, NULL);
    else if (!known && pulls->agenda->repository->pull_requests)
        note_pull(pulls->agenda, pull);
}

/* A list can be stale, and can lose an item between two pages. So a pull request that seems to have
 * moved or gone is looked up before a run is cancelled or repeated for it. */
static int scan_pulls(struct poll_state *agenda, struct error *err)
{
    AUTO(open_pulls) struct open_pulls pulls = {.agenda = agenda};

    VEC_EACH (head, &agenda->state.heads)
        if (text_starts(head->key, "refs/pull/"))
            strmap_set(&pulls.doubtful, head->key, head->value);
    if (!agenda->repository->pull_requests && !pulls.doubtful.count)
        return 0;
    if (api_open_pull_requests(&agenda->remote.client, agenda->cache, take_pull, &pulls, err) < 0)
        return -1;
    VEC_EACH (head, &pulls.doubtful)
        if (look_up_pull(agenda, strtol(head->key + strlen("refs/pull/"), NULL, 10), err) < 0)
            return -1;
    return 0;
}

static int obey(struct poll_state *agenda, const struct issue_comment *comment, struct error *err)
{
    AUTO(comment_command) struct comment_command command = {0};
    AUTO(pull_request) struct pull_request pull = {0};
    struct error why;

    if (!comment_is_command(comment->body) || comment->issue == UNKNOWN)
        return 0;
    enum comment_decision decision =
        comment_decide(&agenda->remote.client, comment, &command, &pull, &why);
    if (decision == COMMENT_IGNORED)
        return 0;
    if (decision == COMMENT_UNDECIDED) {
        if (why.kind != ERROR_MISSING)
            return fail_from(err, &why);
        forget_pull(agenda, comment->issue);
        return 0;
    }
    note_pull(agenda, &pull);

    bool runs = decision == COMMENT_APPROVED;
    struct poll_request *chore = add_for_pull(agenda, runs ? POLL_RUN : POLL_REPLY, &pull);
    chore->comment = comment->id;
    chore->reply = runs ? NULL : xstrdup(why.text);
    chore->mode = STEAL(command.mode);
    strv_extend(&chore->jobs, &command.jobs);
    return 0;
}

struct comments {
    struct poll_state *agenda;
    double since;
    bool old; /* they are only noted */
    double latest;
};

static int take_comment(void *context, const struct issue_comment *comment, struct error *err)
{
    struct comments *comments = context;
    struct numbers *seen = &comments->agenda->state.comments;
    AUTO_FREE char *id = xasprintf("%ld", comment->id);
    double created = comment->created;

    comments->latest = fmax(comments->latest, created);
    /* The list also has old comments that were edited. */
    if (!(created >= comments->since))
        return 0;
    VEC_EACH (known, seen)
        if (text_same(known->name, id))
            return 0;
    if (!comments->old && obey(comments->agenda, comment, err) < 0)
        return -1;
    *VEC_PUSH(seen) = (struct number){STEAL(id), created};
    return 0;
}

/* `since` moves only with new comments, so an idle pass asks for the same address as the last. With
 * the newest first, each new one changes the first page. */
static int scan_comments(struct poll_state *agenda, struct error *err)
{
    struct poll_stored *state = &agenda->state;
    struct comments comments = {agenda, state->since, isnan(state->since), NAN};
    size_t kept = 0;

    if (comments.old && api_server_time(&agenda->remote.client, &comments.since, err) < 0)
        return -1;
    if (api_comments_since(&agenda->remote.client, comments.since - 1, agenda->cache, take_comment,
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

int poll_scan(struct poll_state *agenda, struct error *err)
{
    VEC_EACH (branch, &agenda->repository->branches) {
        if (scan_branch(agenda, *branch, err) == 0)
            continue;
        if (err->kind != ERROR_MISSING)
            return -1;
        cron_fail(agenda->cron, agenda->remote.name, err);
    }
    return scan_pulls(agenda, err) < 0 ? -1 : scan_comments(agenda, err);
}
