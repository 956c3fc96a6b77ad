/* Commit statuses and check runs. */
#include "base/text.h"
#include "github/api.h"
#include "http/json.h"
#include "http/url.h"

enum {
    CONTEXT_MAX = 255,
    DESCRIPTION_MAX = 140,
    SUMMARY_MAX = 65535,
};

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

const char *const commit_state_names[4] = {"success", "pending", "error", "failure"};

enum commit_state commit_state_named(const char *name)
{
    for (enum commit_state state = 0; state < COUNT_OF(commit_state_names); state++)
        if (text_same(name, commit_state_names[state]))
            return state;
    return COMMIT_ERROR;
}

char *api_status_context(const char *name)
{
    return status_text(name, CONTEXT_MAX);
}

struct report_visitor {
    bool (*each)(void *context, const struct commit_report *report);
    void *context;
};

static int take_status(void *context, json_t *status, struct error *err)
{
    const struct report_visitor *visitor = context;
    /* The second is Gitea's name for it. */
    const char *state = text_or(json_text_at(status, "state"), json_text_at(status, "status"));
    struct commit_report report = {
        .id = json_count_at(status, "id"),
        .name = text_or(json_text_at(status, "context"), ""),
        .state = commit_state_named(state),
        .title = json_text_at(status, "description"),
        .url = text_or(json_text_at(status, "target_url"), NULL),
    };

    (void)err;
    return !visitor->each(visitor->context, &report);
}

int api_statuses(struct client *client, const char *commit,
                 bool (*each)(void *context, const struct commit_report *report), void *context,
                 struct error *err)
{
    struct report_visitor visitor = {each, context};
    struct listing listing = {.each = take_status, .context = &visitor};

    return client_list(client, &listing, err, "commits/%s/statuses", commit);
}

static enum commit_state check_run_state(const json_t *check)
{
    const char *conclusion = json_text_at(check, "conclusion");

    if (!conclusion)
        return COMMIT_PENDING;
    if (text_same(conclusion, "neutral"))
        return COMMIT_SUCCESS;
    return text_same(conclusion, "timed_out") ? COMMIT_FAILURE : commit_state_named(conclusion);
}

static int take_listed_check(void *context, json_t *check, struct error *err)
{
    const struct report_visitor *visitor = context;
    struct commit_report report = {
        .id = json_count_at(check, "id"),
        .name = text_or(json_text_at(check, "name"), ""),
        .state = check_run_state(check),
        .title = json_text_at(check, "output.title"),
        .url = text_or(json_text_at(check, "details_url"), NULL),
        .note = json_text_at(check, "output.text"),
    };

    (void)err;
    return !visitor->each(visitor->context, &report);
}

int api_check_runs(struct client *client, const char *commit,
                   bool (*each)(void *context, const struct commit_report *report), void *context,
                   struct error *err)
{
    struct report_visitor visitor = {each, context};
    struct listing listing = {.key = "check_runs", .each = take_listed_check, .context = &visitor};

    return client_list(client, &listing, err, "commits/%s/check-runs?filter=all", commit);
}

struct status_search {
    struct client *client;
    const char *commit;
    struct commit_status wanted;
    long newest;
    bool same;
};

static bool compare_status(void *context, const struct commit_report *status)
{
    struct status_search *search = context;
    const struct commit_status *wanted = &search->wanted;

    if (text_same(status->name, wanted->context) && status->id > search->newest) {
        search->newest = status->id;
        search->same = status->state == wanted->state && text_same(status->url, wanted->url) &&
                       text_same(text_or(status->title, ""), wanted->description);
    }
    return true;
}

static int status_is_there(void *context, struct error *err)
{
    struct status_search search = *(struct status_search *)context;

    /* Better to say it twice than not at all. */
    if (api_statuses(search.client, search.commit, compare_status, &search, err) < 0)
        return err->kind == ERROR_STOPPED ? -1 : 0;
    return search.same;
}

int api_set_status(struct client *client, const char *commit, const struct commit_status *status,
                   struct error *err)
{
    AUTO(call) struct call call = {.method = "POST", .body = must(json_object()), .once = true};
    AUTO_FREE char *context = api_status_context(status->context);
    AUTO_FREE char *description = status_text(text_or(status->description, ""), DESCRIPTION_MAX);
    struct status_search search = {
        client, commit, {context, status->state, description, status->url}, UNKNOWN, false};

    if (!commit_is_valid(commit))
        return fail(err, "a status needs a whole commit id");
    json_set_text(call.body, "state", commit_state_names[status->state]);
    json_set_text(call.body, "context", context);
    json_set_text(call.body, "description", description);
    json_set_text(call.body, "target_url", status->url);
    call.took_effect = (struct http_retry_check){status_is_there, &search};
    return client_call(client, &call, err, "statuses/%s", commit);
}

struct check_search {
    struct client *client;
    const struct check_run_content *content;
    long id;
};

static int take_check_run(void *context, json_t *item, struct error *err)
{
    struct check_search *search = context;

    (void)err;
    if (!text_same(json_text_at(item, "external_id"), search->content->external_id))
        return 0;
    search->id = json_count_at(item, "id");
    return 1;
}

static int check_run_is_there(void *context, struct error *err)
{
    struct check_search *search = context;
    struct listing listing = {.key = "check_runs", .each = take_check_run, .context = search};
    AUTO_FREE char *name = url_escape(search->content->name);

    if (client_list(search->client, &listing, err, "commits/%s/check-runs?filter=all&check_name=%s",
                    search->content->commit, name) < 0)
        return -1;
    return search->id != UNKNOWN;
}

int api_find_check_run(struct client *client, const struct check_run_content *content, long *id,
                       struct error *err)
{
    struct check_search search = {client, content, UNKNOWN};
    int found = check_run_is_there(&search, err);

    if (found == 1)
        *id = search.id;
    return found;
}

static json_t *output_json(const struct check_run_content *content)
{
    json_t *output = must(json_object());

    json_set_text(output, "title", content->title);
    json_set_cut(output, "summary", content->summary, SUMMARY_MAX);
    json_set_text(output, "text", content->note);
    return must(json_pack("{s:o}", "output", output));
}

static json_t *check_run_json(const struct check_run_content *content)
{
    json_t *json = output_json(content);

    json_set_text(json, "name", content->name);
    json_set_text(json, "external_id", content->external_id);
    json_set_text(json, "details_url", content->url);
    json_set_text(json, "status", content->status);
    json_set_text(json, "conclusion", content->conclusion);
    return json;
}

int api_create_check_run(struct client *client, const struct check_run_content *content, long *id,
                         struct error *err)
{
    AUTO(call) struct call call = {.method = "POST", .body = check_run_json(content), .once = true};
    struct check_search search = {client, content, UNKNOWN};

    json_set_text(call.body, "head_sha", content->commit);
    call.took_effect = (struct http_retry_check){check_run_is_there, &search};
    if (client_call(client, &call, err, "check-runs") < 0)
        return -1;
    *id = search.id != UNKNOWN ? search.id : json_count_at(call.json, "id");
    return *id == UNKNOWN ? fail(err, "GitHub gave the check run no id") : 0;
}

int api_update_check_run(struct client *client, long id, const struct check_run_content *content,
                         struct error *err)
{
    AUTO(call) struct call call = {.method = "PATCH", .body = check_run_json(content)};

    return client_call(client, &call, err, "check-runs/%ld", id);
}

int api_check_run_is_annotated(struct client *client, long id, struct error *err)
{
    AUTO(call) struct call call = {0};

    if (client_call(client, &call, err, "check-runs/%ld", id) < 0)
        return -1;
    return json_count_at(call.json, "output.annotations_count") > 0;
}

static int annotations_are_there(void *context, struct error *err)
{
    const struct check_search *search = context;

    return api_check_run_is_annotated(search->client, search->id, err);
}

int api_annotate_check_run(struct client *client, long id, const struct check_run_content *content,
                           json_t *annotations, struct error *err)
{
    AUTO(call) struct call call = {.method = "PATCH", .body = output_json(content), .once = true};
    struct check_search search = {client, content, id};

    json_object_set(json_at(call.body, "output"), "annotations", annotations);
    call.took_effect = (struct http_retry_check){annotations_are_there, &search};
    return client_call(client, &call, err, "check-runs/%ld", id);
}
