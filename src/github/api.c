#include "github/api.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "git/commits.h"
#include "http/curl.h"
#include "http/json.h"
#include "http/url.h"

enum {
    PULL_FILES_MAX = 3000,
    COMPARE_FILES_MAX = 300,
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
    json_t *label;
    size_t i;

    *pull = (struct pull_request){
        .number = json_count_at(json, "number"),
        .open = text_same(json_text_at(json, "state"), "open"),
        .draft = json_is_true(json_at(json, "draft")),
        .fork =
            head_repository == UNKNOWN || head_repository != json_count_at(json, "base.repo.id"),
        .head = xstrdup(json_text_at(json, "head.sha")),
        .merge = xstrdup(json_text_at(json, "merge_commit_sha")),
        .head_branch = xstrdup(json_text_at(json, "head.ref")),
        .base = commit_is_valid(base) ? xstrdup(base) : NULL,
        .base_branch = xstrdup(json_text_at(json, "base.ref")),
        .changed_files = json_count_at(json, "changed_files"),
    };
    json_array_foreach (json_at(json, "labels"), i, label)
        strv_push(&pull->labels, text_or(json_text_at(label, "name"), ""));
    if (pull->number <= 0 || !commit_is_valid(pull->head) || !pull->base_branch)
        return fail(err, "a pull request from GitHub lacks its number, head or base");
    return 0;
}

void pull_request_clear(struct pull_request *pull)
{
    strv_clear(&pull->labels);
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

struct pull_visitor {
    void (*each)(void *context, const struct pull_request *pull);
    void *context;
};

static int take_pull(void *context, json_t *json, struct error *err)
{
    const struct pull_visitor *visitor = context;
    AUTO(pull_request) struct pull_request pull = {0};

    (void)err;
    /* One whose branch is gone may lack its head, and must not hide the others. */
    if (pull_request_read(&pull, json, NULL) == 0)
        visitor->each(visitor->context, &pull);
    return 0;
}

int api_open_pull_requests(struct client *client, const char *cache,
                           void (*each)(void *context, const struct pull_request *pull),
                           void *context, struct error *err)
{
    struct pull_visitor visitor = {each, context};
    struct listing listing = {.cache = cache, .each = take_pull, .context = &visitor};

    if (client_list(client, &listing, err, "pulls?state=open") < 0)
        return fail_context(err, "cannot list the pull requests");
    return 0;
}

struct pull_search {
    const char *branch;
    const char *commit;
    long number;
};

static void match_pull(void *context, const struct pull_request *pull)
{
    struct pull_search *search = context;

    if (!pull->fork && text_same(pull->head_branch, search->branch) &&
        text_same(pull->head, search->commit))
        search->number = pull->number;
}

/* Gitea does not know the filter. */
int api_pull_request_of(struct client *client, const char *branch, const char *commit, long *number,
                        struct error *err)
{
    AUTO_FREE char *owner = xstrndup(client->repository, strcspn(client->repository, "/"));
    AUTO_FREE char *escaped = url_escape(branch);
    struct pull_search search = {branch, commit, UNKNOWN};
    struct pull_visitor visitor = {match_pull, &search};
    struct listing listing = {.each = take_pull, .context = &visitor};
    int status = client_list(client, &listing, err, "pulls?state=open&head=%s:%s", owner, escaped);

    *number = search.number;
    return status;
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

char *api_branch_head(struct client *client, const char *branch, const char *cache,
                      struct error *err)
{
    AUTO(call) struct call call = {.cache = cache};
    AUTO_FREE char *escaped = url_escape(branch);

    if (client_call(client, &call, err, "branches/%s", escaped) < 0) {
        fail_context(err, "cannot look up the branch '%s'", branch);
        return NULL;
    }
    /* The second is Gitea's name for it. */
    const char *commit =
        text_or(json_text_at(call.json, "commit.sha"), json_text_at(call.json, "commit.id"));
    if (commit_is_valid(commit))
        return xstrdup(commit);
    fail(err, "GitHub names no commit of the branch '%s'", branch);
    return NULL;
}

static int take_ref(void *heads, json_t *json, struct error *err)
{
    const char *ref = text_or(json_text_at(json, "ref"), "");
    const char *commit = json_text_at(json, "object.sha");

    (void)err;
    if (text_starts(ref, "refs/heads/") && commit_is_valid(commit))
        strmap_set(heads, ref + strlen("refs/heads/"), commit);
    return 0;
}

int api_branches(struct client *client, const char *prefix, const char *cache, struct strmap *heads,
                 struct error *err)
{
    struct listing listing = {.cache = cache, .each = take_ref, .context = heads};
    struct error why;

    /* The second is Gitea's address for it. */
    if (client_list(client, &listing, &why, "git/matching-refs/heads%s%s", *prefix ? "/" : "",
                    prefix) == 0 ||
        (why.kind == ERROR_MISSING && client_list(client, &listing, &why, "git/refs/heads") == 0))
        return 0;
    fail_from(err, &why);
    return fail_context(err, "cannot list the branches");
}

int api_server_time(struct client *client, double *now, struct error *err)
{
    AUTO(call) struct call call = {0};

    if (client_call(client, &call, err, "%s", "") < 0)
        return -1;
    *now = http_parse_date(strmap_get(&call.reply.headers, "date"));
    if (isnan(*now))
        *now = floor(clock_wall());
    return 0;
}
