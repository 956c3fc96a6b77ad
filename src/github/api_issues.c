/* Issues, and the comments on issues and pull requests. */
#include <string.h>

#include "base/text.h"
#include "github/api.h"
#include "http/json.h"

enum {
    COMMENT_MAX = 65536
};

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

struct comment_inquiry {
    struct client *client;
    long issue;
    const char *marker;
};

static int comment_is_there(void *context, struct error *err)
{
    const struct comment_inquiry *inquiry = context;
    AUTO_JSON json_t *own = NULL;

    if (find_own_comment(inquiry->client, inquiry->issue, inquiry->marker, &own, err) < 0)
        return -1;
    return own != NULL;
}

int api_keep_comment(struct client *client, long issue, const char *marker, const char *markdown,
                     struct error *err)
{
    AUTO(call) struct call call = {.method = "PATCH", .body = must(json_object())};
    AUTO_FREE char *slug = text_slug(marker);
    AUTO_FREE char *hidden = xasprintf("<!-- slurm-ci:%s -->", slug);
    AUTO_FREE char *body = xasprintf("%s\n%s", hidden, markdown);
    AUTO_JSON json_t *own = NULL;
    struct comment_inquiry inquiry = {client, issue, hidden};

    json_set_cut(call.body, "body", body, COMMENT_MAX);
    if (find_own_comment(client, issue, hidden, &own, err) < 0)
        return -1;
    if (own && text_same(json_text_at(own, "body"), json_text_at(call.body, "body")))
        return 0;
    if (own)
        return client_call(client, &call, err, "issues/comments/%ld", json_count_at(own, "id"));
    call.method = "POST";
    call.once = true;
    call.happened = (struct http_inquiry){comment_is_there, &inquiry};
    return client_call(client, &call, err, "issues/%ld/comments", issue);
}
