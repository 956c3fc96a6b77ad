#include "github/check_run.h"

#include "github/api.h"
#include "http/json.h"
#include "report/markdown.h"

static int create(const struct check_run *check, const struct check_run_content *content,
                  struct error *err)
{
    struct sent_entry *entry = check->entry;

    entry->creating = true;
    sent_save(check->sent);
    return api_create_check_run(check->client, content, &entry->check, err);
}

/* They go alone, since each request adds to them, and so that a refusal costs nothing else. */
static int annotate(const struct check_run *check, const struct check_run_content *content,
                    struct error *err)
{
    AUTO_JSON json_t *annotations = check_text_annotations(check->view);
    struct sent_entry *entry = check->entry;
    struct error why;
    int status = 0;

    if (json_array_size(annotations) == 0)
        return 0;
    if (entry->annotating)
        status = api_check_run_is_annotated(check->client, entry->check, &why);
    if (status == 0) {
        entry->annotating = true;
        sent_save(check->sent);
        status = api_annotate_check_run(check->client, entry->check, content, annotations, &why);
    }
    return status < 0 && error_is_temporary(&why) ? fail_from(err, &why) : 0;
}

static int send_content(const struct check_run *check, const struct check_run_content *content,
                        struct error *err)
{
    struct sent_entry *entry = check->entry;
    int status;

    if (entry->check == UNKNOWN && entry->creating &&
        api_find_check_run(check->client, content, &entry->check, err) < 0)
        return -1;
    if (entry->check != UNKNOWN)
        status = api_update_check_run(check->client, entry->check, content, err);
    else if (check->outdated)
        return 0;
    else
        status = create(check, content, err);
    return status == 0 && content->conclusion ? annotate(check, content, err) : status;
}

int check_run_send(const struct check_run *check, struct error *err)
{
    const struct check_text *text = check->text;
    AUTO(buf) struct buf summary = {0};

    markdown_report(&summary, check->excerpts, check->view->result, text->group,
                    MARKDOWN_CHECK_MAX);
    struct check_run_content content = {
        .commit = check->commit,
        .name = text->name,
        .external_id = check->run_id,
        .url = check->url,
        .status = text->final ? "completed" : text->phase,
        .conclusion = text->final ? text->phase : NULL,
        .title = text->title,
        .summary = buf_text(&summary),
    };
    return send_content(check, &content, err);
}
