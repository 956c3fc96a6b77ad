#include "cron/poll_scan.h"

#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "github/comment.h"
#include "http/curl.h"
#include "http/json.h"
#include "http/url.h"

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
    AUTO(call) struct call call = {.cache = agenda->cache};
    AUTO_FREE char *escaped = url_escape(branch);

    if (client_call(&agenda->remote.client, &call, err, "branches/%s", escaped) < 0)
        return fail_context(err, "cannot look up the branch '%s'", branch);
    /* Gitea has another name for it. */
    const char *commit =
        text_or(json_text_at(call.json, "commit.sha"), json_text_at(call.json, "commit.id"));
    if (!commit_is_valid(commit))
        return fail(err, "GitHub names no commit of the branch '%s'", branch);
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

/* Returns 1 with the pull request as it is now, or 0 if there is none of that number. */
static int look_up_pull(struct poll_state *agenda, long number, struct pull_request *pull,
                        struct error *err)
{
    AUTO_FREE char *ref = poll_state_pull_ref(number);

    if (api_pull_request(&agenda->remote.client, number, pull, err) == 0) {
        note_pull(agenda, pull);
        return 1;
    }
    if (err->kind != ERROR_MISSING)
        return -1;
    strmap_set(&agenda->state.heads, ref, NULL);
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

static int take_pull(void *context, json_t *json, struct error *err)
{
    struct open_pulls *pulls = context;
    AUTO(pull_request) struct pull_request pull = {0};

    (void)err;
    /* One whose branch is gone may lack its head, and must not hide the others. */
    if (pull_request_read(&pull, json, NULL) < 0)
        return 0;
    AUTO_FREE char *ref = poll_state_pull_ref(pull.number);
    const char *known = strmap_get(&pulls->agenda->state.heads, ref);
    if (text_same(known, pull.head))
        strmap_set(&pulls->doubtful, ref, NULL);
    else if (!known && pulls->agenda->repository->pull_requests)
        note_pull(pulls->agenda, &pull);
    return 0;
}

/* A list can be stale, and can lose an item between two pages. So a pull request that seems to have
 * moved or gone is looked up before a run is cancelled or repeated for it. */
static int scan_pulls(struct poll_state *agenda, struct error *err)
{
    AUTO(open_pulls) struct open_pulls pulls = {.agenda = agenda};
    struct listing listing = {.cache = agenda->cache, .each = take_pull, .context = &pulls};

    VEC_EACH (head, &agenda->state.heads)
        if (text_starts(head->key, "refs/pull/"))
            strmap_set(&pulls.doubtful, head->key, head->value);
    if (!agenda->repository->pull_requests && !pulls.doubtful.count)
        return 0;
    if (client_list(&agenda->remote.client, &listing, err, "pulls?state=open") < 0)
        return fail_context(err, "cannot list the pull requests");
    VEC_EACH (head, &pulls.doubtful) {
        AUTO(pull_request) struct pull_request pull = {0};

        if (look_up_pull(agenda, strtol(head->key + strlen("refs/pull/"), NULL, 10), &pull, err) <
            0)
            return -1;
    }
    return 0;
}

/* The number at the end of the address of the issue or pull request. */
static long issue_of(const json_t *comment)
{
    const char *url = text_or(json_text_at(comment, "issue_url"),
                              text_or(json_text_at(comment, "pull_request_url"), ""));

    return text_count(basename(url));
}

/* Who may not write gets no answer, so that strangers cannot make us post. */
static int obey(struct poll_state *agenda, const json_t *comment, struct error *err)
{
    AUTO(comment_command) struct comment_command command = {0};
    AUTO(pull_request) struct pull_request pull = {0};
    const char *user = json_text_at(comment, "user.login");
    struct error why;
    int parsed = comment_parse(&command, json_text_at(comment, "body"), &why);

    if (!parsed || !user || issue_of(comment) == UNKNOWN)
        return 0;
    int status = api_may_write(&agenda->remote.client, user, err);
    if (status > 0)
        status = look_up_pull(agenda, issue_of(comment), &pull, err);
    if (status <= 0)
        return status;

    bool runs = parsed > 0 && comment_approves(&command, &pull, &why);
    struct poll_request *chore = add_for_pull(agenda, runs ? POLL_RUN : POLL_REPLY, &pull);
    chore->comment = json_count_at(comment, "id");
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

static int take_comment(void *context, json_t *comment, struct error *err)
{
    struct comments *comments = context;
    struct numbers *seen = &comments->agenda->state.comments;
    AUTO_FREE char *id = xasprintf("%ld", json_count_at(comment, "id"));
    double created = clock_parse(json_text_at(comment, "created_at"));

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

static int server_time(struct client *client, double *now, struct error *err)
{
    AUTO(call) struct call call = {0};

    if (client_call(client, &call, err, "%s", "") < 0)
        return -1;
    *now = http_parse_date(strmap_get(&call.reply.headers, "date"));
    if (isnan(*now))
        *now = floor(clock_wall());
    return 0;
}

/* `since` moves only with new comments, so an idle pass asks for the same address as the last. With
 * the newest first, each new one changes the first page. */
static int scan_comments(struct poll_state *agenda, struct error *err)
{
    struct poll_stored *state = &agenda->state;
    struct comments comments = {agenda, state->since, isnan(state->since), NAN};
    struct listing listing = {.cache = agenda->cache, .each = take_comment, .context = &comments};
    size_t kept = 0;

    if (comments.old && server_time(&agenda->remote.client, &comments.since, err) < 0)
        return -1;
    AUTO_FREE char *since = clock_format(comments.since - 1);
    if (client_list(&agenda->remote.client, &listing, err,
                    "issues/comments?sort=created&direction=desc&since=%s", since) < 0)
        return fail_context(err, "cannot read the comments");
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
