/* Issues, and the comments on issues and pull requests. */
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "github/api.h"
#include "http/json.h"

enum {
    COMMENT_MAX = 65536,
    ISSUE_TITLE_MAX = 250,
    ISSUE_BODY_MAX = 65535,
};

/* The number at the end of the address of the issue or pull request. */
static long issue_of(const json_t *comment)
{
    const char *url = text_or(json_text_at(comment, "issue_url"),
                              text_or(json_text_at(comment, "pull_request_url"), ""));

    return text_count(basename(url));
}

struct comment_visitor {
    int (*each)(void *context, const struct issue_comment *comment, struct error *err);
    void *context;
};

static int take_comment(void *context, json_t *json, struct error *err)
{
    const struct comment_visitor *visitor = context;
    struct issue_comment comment = {
        .id = json_count_at(json, "id"),
        .issue = issue_of(json),
        .user = json_text_at(json, "user.login"),
        .body = json_text_at(json, "body"),
        .created = clock_parse(json_text_at(json, "created_at")),
    };

    return visitor->each(visitor->context, &comment, err);
}

int api_comments_since(struct client *client, double since, const char *cache,
                       int (*each)(void *context, const struct issue_comment *comment,
                                   struct error *err),
                       void *context, struct error *err)
{
    struct comment_visitor visitor = {each, context};
    struct listing listing = {.cache = cache, .each = take_comment, .context = &visitor};
    AUTO_FREE char *time = clock_format(since);

    if (client_list(client, &listing, err, "issues/comments?sort=created&direction=desc&since=%s",
                    time) < 0)
        return fail_context(err, "cannot read the comments");
    return 0;
}

int api_react(struct client *client, long comment, const char *content, struct error *err)
{
    AUTO(call) struct call call = {.method = "POST", .body = must(json_object())};

    json_set_text(call.body, "content", content);
    return client_call(client, &call, err, "issues/comments/%ld/reactions", comment);
}

struct marked {
    const char *marker;
    VEC(json_t *) comments;
};

static void marked_clear(struct marked *marked)
{
    VEC_EACH (comment, &marked->comments)
        json_decref(*comment);
    free(marked->comments.items);
}

static int take_marked(void *context, json_t *comment, struct error *err)
{
    struct marked *marked = context;

    (void)err;
    if (text_starts(text_or(json_text_at(comment, "body"), ""), marked->marker))
        *VEC_PUSH(&marked->comments) = json_incref(comment);
    return 0;
}

/* Anyone can copy the marker, and could edit our words if we wrote them into their comment. An
 * App's token has no user, and its comments are a bot's. */
static int find_own_comment(struct client *client, long issue, const char *marker, json_t **own,
                            struct error *err)
{
    AUTO(marked) struct marked marked = {.marker = marker};
    AUTO(call) struct call user = {0};
    struct listing listing = {.each = take_marked, .context = &marked};
    const char *login;
    struct error why;

    if (client_list(client, &listing, err, "issues/%ld/comments", issue) < 0)
        return -1;
    if (marked.comments.count == 0)
        return 0;
    if (client_call(client, &user, &why, "/user") < 0 && why.kind != ERROR_DENIED &&
        why.kind != ERROR_MISSING)
        return fail_from(err, &why);
    login = json_text_at(user.json, "login");
    VEC_EACH (comment, &marked.comments) {
        if (login ? text_same(json_text_at(*comment, "user.login"), login)
                  : text_same(json_text_at(*comment, "user.type"), "Bot")) {
            *own = json_incref(*comment);
            break;
        }
    }
    return 0;
}

struct comment_search {
    struct client *client;
    long issue;
    const char *marker;
};

static int comment_is_there(void *context, struct error *err)
{
    const struct comment_search *search = context;
    AUTO_JSON json_t *own = NULL;

    if (find_own_comment(search->client, search->issue, search->marker, &own, err) < 0)
        return -1;
    return own != NULL;
}

int api_keep_comment(struct client *client, long issue, const char *marker, const char *markdown,
                     struct error *err)
{
    return api_keep_comment_if(client, issue, marker, markdown, NULL, err);
}

/* What follows the marker's line. */
static const char *markdown_of(const json_t *comment, const char *marker)
{
    const char *rest = json_text_at(comment, "body") + strlen(marker);

    return rest + strspn(rest, "\r\n");
}

int api_keep_comment_if(struct client *client, long issue, const char *marker, const char *markdown,
                        const struct comment_condition *condition, struct error *err)
{
    AUTO(call) struct call call = {.method = "PATCH", .body = must(json_object())};
    AUTO_FREE char *slug = text_slug(marker);
    AUTO_FREE char *hidden = xasprintf("<!-- slurm-ci:%s -->", slug);
    AUTO_FREE char *body = xasprintf("%s\n%s", hidden, markdown);
    AUTO_JSON json_t *own = NULL;
    struct comment_search search = {client, issue, hidden};

    json_set_cut(call.body, "body", body, COMMENT_MAX);
    if (find_own_comment(client, issue, hidden, &own, err) < 0)
        return -1;
    if (own && text_same(json_text_at(own, "body"), json_text_at(call.body, "body")))
        return 0;
    int allowed = condition ? condition->may_write(condition->context,
                                                   own ? markdown_of(own, hidden) : NULL, err)
                            : 1;
    if (allowed <= 0)
        return allowed;
    if (own)
        return client_call(client, &call, err, "issues/comments/%ld", json_count_at(own, "id"));
    call.method = "POST";
    call.once = true;
    call.took_effect = (struct http_retry_check){comment_is_there, &search};
    return client_call(client, &call, err, "issues/%ld/comments", issue);
}

struct issue_search {
    struct client *client;
    const char *marker;
    long *number;
};

static int take_issue(void *context, json_t *issue, struct error *err)
{
    const struct issue_search *search = context;

    (void)err;
    /* The last one counts: the newest come first, and a later issue may quote ours. */
    if (strstr(text_or(json_text_at(issue, "body"), ""), search->marker))
        *search->number = json_count_at(issue, "number");
    return 0;
}

static int issue_is_there(void *context, struct error *err)
{
    const struct issue_search *search = context;
    struct listing listing = {.each = take_issue, .context = context};

    *search->number = UNKNOWN;
    if (client_list(search->client, &listing, err, "issues?state=open") < 0)
        return -1;
    return *search->number != UNKNOWN;
}

int api_find_issue(struct client *client, const char *marker, long *number, struct error *err)
{
    return issue_is_there(&(struct issue_search){client, marker, number}, err);
}

static json_t *issue_json(const struct issue_content *content)
{
    json_t *json = must(json_object());

    json_set_cut(json, "title", content->title, ISSUE_TITLE_MAX);
    json_set_cut(json, "body", content->body, ISSUE_BODY_MAX);
    return json;
}

int api_create_issue(struct client *client, const struct issue_content *content, const char *marker,
                     long *number, struct error *err)
{
    AUTO(call) struct call call = {.method = "POST", .body = issue_json(content), .once = true};
    struct issue_search search = {client, marker, number};

    call.took_effect = (struct http_retry_check){issue_is_there, &search};
    if (client_call(client, &call, err, "issues") < 0)
        return -1;
    if (call.json)
        *number = json_count_at(call.json, "number");
    return 0;
}

int api_update_issue(struct client *client, long number, const struct issue_content *content,
                     struct error *err)
{
    AUTO(call) struct call call = {.method = "PATCH", .body = issue_json(content)};

    json_set_text(call.body, "state", "open");
    return client_call(client, &call, err, "issues/%ld", number);
}

int api_close_issue(struct client *client, long number, struct error *err)
{
    AUTO(call) struct call call = {.method = "PATCH", .body = must(json_object())};

    json_set_text(call.body, "state", "closed");
    return client_call(client, &call, err, "issues/%ld", number);
}
