#include "github/api.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "git/commits.h"
#include "http/json.h"
#include "http/url.h"

enum {
    PULL_FILES_MAX = 3000,
    COMPARE_FILES_MAX = 300,
    DESCRIPTION_MAX = 140,
    COMMENT_MAX = 65536,
};

bool commit_is_valid(const char *text)
{
    return git_is_commit_id(text) && text[strspn(text, "0")];
}

char *commit_prefix(const char *text)
{
    size_t length = strspn(text, "0123456789abcdefABCDEF");
    char *prefix = text[length] || length < COMMIT_PREFIX_MIN || length > 64 ? NULL : xstrdup(text);

    for (char *c = prefix; c && *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return prefix;
}

int pull_request_read(struct pull_request *pull, const json_t *json, struct error *err)
{
    long head_repository = json_count_at(json, "head.repo.id");
    const char *base = json_text_at(json, "base.sha");

    *pull = (struct pull_request){
        .number = json_count_at(json, "number"),
        .open = text_same(json_text_at(json, "state"), "open"),
        .fork =
            head_repository == UNKNOWN || head_repository != json_count_at(json, "base.repo.id"),
        .head = xstrdup(json_text_at(json, "head.sha")),
        .merge = xstrdup(json_text_at(json, "merge_commit_sha")),
        .head_branch = xstrdup(json_text_at(json, "head.ref")),
        .base = commit_is_valid(base) ? xstrdup(base) : NULL,
        .base_branch = xstrdup(json_text_at(json, "base.ref")),
        .changed_files = json_count_at(json, "changed_files"),
    };
    if (pull->number <= 0 || !commit_is_valid(pull->head) || !pull->base_branch)
        return fail(err, "a pull request from GitHub lacks its number, head or base");
    return 0;
}

void pull_request_clear(struct pull_request *pull)
{
    free(pull->head);
    free(pull->merge);
    free(pull->head_branch);
    free(pull->base);
    free(pull->base_branch);
    *pull = (struct pull_request){0};
}

int api_pull_request(struct client *client, long number, struct pull_request *pull,
                     struct error *err)
{
    AUTO(call) struct call call = {0};

    if (client_call(client, &call, err, "pulls/%ld", number) < 0)
        return fail_context(err, "cannot look up pull request %ld", number);
    return pull_request_read(pull, call.json, err);
}

struct changes {
    struct strv paths;
    long files;
};

static void changes_clear(struct changes *changes)
{
    strv_clear(&changes->paths);
}

static int take_file(void *context, json_t *file, struct error *err)
{
    struct changes *changes = context;
    const char *name = json_text_at(file, "filename");
    const char *previous = text_or(json_text_at(file, "previous_filename"), NULL);

    if (!name)
        return fail(err, "a changed file from GitHub has no name");
    strv_push(&changes->paths, name);
    if (previous)
        strv_push(&changes->paths, previous);
    changes->files++;
    return 0;
}

int api_pull_request_paths(struct client *client, const struct pull_request *pull,
                           struct strv *paths, struct error *err)
{
    AUTO(changes) struct changes changes = {0};
    AUTO(pull_request) struct pull_request now = {0};
    struct listing listing = {.each = take_file, .context = &changes};

    if (pull->changed_files >= PULL_FILES_MAX)
        return 0;
    /* The list is always that of the latest head, so we look at the head afterwards. */
    if (client_list(client, &listing, err, "pulls/%ld/files", pull->number) < 0 ||
        api_pull_request(client, pull->number, &now, err) < 0)
        return -1;
    if (!text_same(now.head, pull->head) || changes.files >= PULL_FILES_MAX ||
        changes.files < now.changed_files)
        return 0;
    strv_extend(paths, &changes.paths);
    return 1;
}

static int take_files(struct changes *changes, const json_t *holder, struct error *err)
{
    json_t *file;
    size_t i;

    json_array_foreach (json_at(holder, "files"), i, file)
        if (take_file(changes, file, err) < 0)
            return -1;
    return 0;
}

/* Gitea lists the files of each commit instead. After a forced push, the commits that are gone have
 * changed paths too, so the new ones must start from `before`. */
static int take_commits(struct changes *changes, const json_t *comparison, const char *before,
                        struct error *err)
{
    const json_t *commits = json_at(comparison, "commits");
    bool follows = false;
    json_t *commit;
    size_t i;

    json_array_foreach (commits, i, commit) {
        const json_t *parents = json_at(commit, "parents");

        if (!json_is_array(json_at(commit, "files")) || json_array_size(parents) != 1)
            return 0;
        follows |= text_same(json_text_at(json_array_get(parents, 0), "sha"), before);
        if (take_files(changes, commit, err) < 0)
            return -1;
    }
    return follows && json_count_at(comparison, "total_commits") == (long)json_array_size(commits);
}

int api_push_paths(struct client *client, const char *before, const char *after, struct strv *paths,
                   struct error *err)
{
    AUTO(changes) struct changes changes = {0};
    AUTO(call) struct call call = {0};
    struct error why;
    int known;

    if (!commit_is_valid(before) || !commit_is_valid(after))
        return 0;
    if (client_call(client, &call, &why, "compare/%s...%s", before, after) < 0)
        return why.kind == ERROR_MISSING ? 0 : fail_from(err, &why);
    if (!json_is_array(json_at(call.json, "files")))
        known = take_commits(&changes, call.json, before, err);
    else if (take_files(&changes, call.json, err) < 0)
        known = -1;
    else
        known = text_same(json_text_at(call.json, "status"), "ahead") &&
                changes.files < COMPARE_FILES_MAX;
    if (known == 1)
        strv_extend(paths, &changes.paths);
    return known;
}

int api_may_write(struct client *client, const char *user, struct error *err)
{
    AUTO(call) struct call call = {0};
    AUTO_FREE char *name = url_escape(text_or(user, ""));
    const char *permission;
    struct error why;

    if (strspn(name, ".") == strlen(name))
        return 0;
    if (client_call(client, &call, &why, "collaborators/%s/permission", name) < 0) {
        fail_context(&why, "cannot look up the rights of '%s'", name);
        return why.kind == ERROR_MISSING ? 0 : fail_from(err, &why);
    }
    permission = json_text_at(call.json, "permission");
    /* "owner" is Gitea's. */
    return text_same(permission, "write") || text_same(permission, "admin") ||
           text_same(permission, "owner");
}

int api_react(struct client *client, long comment, const char *content, struct error *err)
{
    AUTO(call) struct call call = {.method = "POST", .body = must(json_object())};

    json_set_text(call.body, "content", content);
    return client_call(client, &call, err, "issues/comments/%ld/reactions", comment);
}

/* GitHub refuses characters of four bytes here. */
static char *status_text(const char *text, size_t max)
{
    char *line = text_line(text, max);
    char *to = line;

    for (const char *from = line; *from; from++) {
        if ((unsigned char)*from < 0xf0) {
            *to++ = *from;
        } else {
            *to++ = '?';
            from += 3;
        }
    }
    *to = '\0';
    return line;
}

struct status_inquiry {
    struct client *client;
    const char *commit;
    const json_t *wanted;
    long newest;
    bool same;
};

static bool same_text_at(const json_t *a, const json_t *b, const char *key)
{
    return text_same(text_or(json_text_at(a, key), ""), text_or(json_text_at(b, key), ""));
}

static int take_status(void *context, json_t *status, struct error *err)
{
    struct status_inquiry *inquiry = context;
    /* The second is Gitea's name for it. */
    const char *state = text_or(json_text_at(status, "state"), json_text_at(status, "status"));

    (void)err;
    if (same_text_at(status, inquiry->wanted, "context") &&
        json_count_at(status, "id") > inquiry->newest) {
        inquiry->newest = json_count_at(status, "id");
        inquiry->same = text_same(state, json_text_at(inquiry->wanted, "state")) &&
                        same_text_at(status, inquiry->wanted, "description");
    }
    return 0;
}

static int status_is_there(void *context, struct error *err)
{
    struct status_inquiry inquiry = *(struct status_inquiry *)context;
    struct listing listing = {.each = take_status, .context = &inquiry};

    /* Better to say it twice than not at all. */
    if (client_list(inquiry.client, &listing, err, "commits/%s/statuses", inquiry.commit) < 0)
        return err->kind == ERROR_STOPPED ? -1 : 0;
    return inquiry.same;
}

int api_set_status(struct client *client, const char *commit, const struct commit_status *status,
                   struct error *err)
{
    AUTO(call) struct call call = {.method = "POST", .body = must(json_object()), .once = true};
    AUTO_FREE char *context = status_text(status->context, 255);
    AUTO_FREE char *description = status_text(text_or(status->description, ""), DESCRIPTION_MAX);
    struct status_inquiry inquiry = {client, commit, call.body, UNKNOWN, false};

    if (!commit_is_valid(commit))
        return fail(err, "a status needs a whole commit id");
    json_set_text(call.body, "state", status->state);
    json_set_text(call.body, "context", context);
    json_set_text(call.body, "description", description);
    json_set_text(call.body, "target_url", status->url);
    call.happened = (struct http_inquiry){status_is_there, &inquiry};
    return client_call(client, &call, err, "statuses/%s", commit);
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
    if (own && same_text_at(own, call.body, "body"))
        return 0;
    if (own)
        return client_call(client, &call, err, "issues/comments/%ld", json_count_at(own, "id"));
    call.method = "POST";
    call.once = true;
    call.happened = (struct http_inquiry){comment_is_there, &inquiry};
    return client_call(client, &call, err, "issues/%ld/comments", issue);
}
