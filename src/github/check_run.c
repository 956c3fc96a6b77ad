#include "github/check_run.h"

#include "base/text.h"
#include "http/json.h"
#include "http/url.h"
#include "report/markdown.h"

static int take_own(void *context, json_t *item, struct error *err)
{
    const struct check_run *check = context;

    (void)err;
    if (!text_same(json_text_at(item, "external_id"), check->run->id))
        return 0;
    check->entry->check = json_count_at(item, "id");
    return 1;
}

static int was_created(void *context, struct error *err)
{
    struct check_run *check = context;
    struct listing listing = {.key = "check_runs", .each = take_own, .context = check};
    AUTO_FREE char *name = url_escape(check->posting->name);

    if (client_list(check->client, &listing, err, "commits/%s/check-runs?filter=all&check_name=%s",
                    check->run->spec.origin.commit, name) < 0)
        return -1;
    return check->entry->check != UNKNOWN;
}

static int was_annotated(void *context, struct error *err)
{
    const struct check_run *check = context;
    AUTO(call) struct call call = {0};

    if (client_call(check->client, &call, err, "check-runs/%ld", check->entry->check) < 0)
        return -1;
    return json_count_at(call.json, "output.annotations_count") > 0;
}

static json_t *make_output(const struct check_run *check)
{
    AUTO(buf) struct buf summary = {0};
    json_t *output = must(json_object());

    markdown_report(&summary, check->run, check->view->result, check->posting->group,
                    MARKDOWN_CHECK_MAX);
    json_set_text(output, "title", check->posting->title);
    json_set_cut(output, "summary", buf_text(&summary), MARKDOWN_CHECK_MAX);
    return output;
}

static json_t *make_body(const struct check_run *check, json_t *output)
{
    const struct check_text *posting = check->posting;
    json_t *body = must(json_pack("{s:O}", "output", output));

    json_set_text(body, "name", posting->name);
    json_set_text(body, "external_id", check->run->id);
    json_set_text(body, "details_url", check->url);
    json_set_text(body, "status", posting->final ? "completed" : posting->phase);
    json_set_text(body, "conclusion", posting->final ? posting->phase : NULL);
    return body;
}

static int create(struct check_run *check, json_t *output, struct error *err)
{
    AUTO(call)
    struct call call = {.method = "POST", .body = make_body(check, output), .once = true};
    struct sent_entry *entry = check->entry;

    call.happened = (struct http_inquiry){was_created, check};
    json_set_text(call.body, "head_sha", check->run->spec.origin.commit);
    entry->creating = true;
    sent_save(check->ledger, check->run);
    if (client_call(check->client, &call, err, "check-runs") < 0)
        return -1;
    if (entry->check == UNKNOWN)
        entry->check = json_count_at(call.json, "id");
    return entry->check == UNKNOWN ? fail(err, "GitHub gave the check run no id") : 0;
}

static int update(const struct check_run *check, json_t *output, struct error *err)
{
    AUTO(call) struct call call = {.method = "PATCH", .body = make_body(check, output)};

    return client_call(check->client, &call, err, "check-runs/%ld", check->entry->check);
}

/* They go alone, since each request adds to them, and so that a refusal costs nothing else. */
static int annotate(struct check_run *check, json_t *output, struct error *err)
{
    AUTO_JSON json_t *annotations = check_text_annotations(check->view);
    AUTO(call) struct call call = {.method = "PATCH", .once = true};
    struct error why;
    int status = 0;

    if (json_array_size(annotations) == 0)
        return 0;
    if (check->entry->annotating)
        status = was_annotated(check, &why);
    if (status == 0) {
        json_object_set(output, "annotations", annotations);
        call.body = must(json_pack("{s:O}", "output", output));
        call.happened = (struct http_inquiry){was_annotated, check};
        check->entry->annotating = true;
        sent_save(check->ledger, check->run);
        status = client_call(check->client, &call, &why, "check-runs/%ld", check->entry->check);
    }
    return status < 0 && error_is_temporary(&why) ? fail_from(err, &why) : 0;
}

int check_run_send(struct check_run *check, struct error *err)
{
    AUTO_JSON json_t *output = make_output(check);
    const struct sent_entry *entry = check->entry;

    if (entry->check == UNKNOWN && entry->creating && was_created(check, err) < 0)
        return -1;
    if (entry->check == UNKNOWN && check->outdated)
        return 0;
    if ((entry->check == UNKNOWN ? create(check, output, err) : update(check, output, err)) < 0)
        return -1;
    return check->posting->final ? annotate(check, output, err) : 0;
}
