#include "github/check_run.h"

#include "github/api.h"
#include "http/json.h"
#include "report/markdown.h"

static int create(const struct check_run *check, const struct check_run_content *content,
                  struct error *err)
{
    struct sent_entry *entry = check->post->entry;

    entry->creating = true;
    sent_save(check->sent);
    return api_create_check_run(check->client, content, &entry->check, err);
}

/* They go alone, since each request adds to them, and so that a refusal costs nothing else. */
static int annotate(const struct check_run *check, const struct check_run_content *content,
                    struct error *err)
{
    AUTO_JSON json_t *annotations = check_text_annotations(check->post->view);
    struct sent_entry *entry = check->post->entry;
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
    struct sent_entry *entry = check->post->entry;
    int status;

    if (entry->check == UNKNOWN && entry->creating &&
        api_find_check_run(check->client, content, &entry->check, err) < 0)
        return -1;
    if (entry->check != UNKNOWN)
        status = api_update_check_run(check->client, entry->check, content, err);
    else if (check->post->outdated)
        return 0;
    else
        status = create(check, content, err);
    return status == 0 && content->conclusion && check->post->text->is_check
               ? annotate(check, content, err)
               : status;
}

/* With UNKNOWN for `id`, to our own. */
static int send_to(const struct check_run *check, long id, struct error *err)
{
    const struct post *post = check->post;
    const struct check_text *text = post->text;
    AUTO(buf) struct buf summary = {0};
    AUTO_FREE char *stamp = stamp_format(&post->stamp);
    AUTO_FREE char *note = xasprintf("<!-- %s -->", stamp);

    if (post->stamp.echo || !text->is_check) {
        buf_puts(&summary, post->stamp.echo ? "In another run: " : "");
        markdown_text(&summary, text->title);
        buf_puts(&summary, "\n\nThis run:\n\n");
    }
    markdown_report(&summary, post->excerpts, post->view->result, text->group,
                    MARKDOWN_CHECK_MAX - summary.length);
    struct check_run_content content = {
        .commit = check->commit,
        .name = text->name,
        .external_id = id == UNKNOWN ? post->stamp.run : NULL,
        .url = post->url,
        .status = text->final ? "completed" : text->phase,
        .conclusion = text->final ? text->phase : NULL,
        .title = text->title,
        .summary = buf_text(&summary),
        .note = note,
    };
    return id == UNKNOWN ? send_content(check, &content, err)
                         : api_update_check_run(check->client, id, &content, err);
}

int check_run_send(const struct check_run *check, struct error *err)
{
    return send_to(check, UNKNOWN, err);
}

int check_run_overwrite(const struct check_run *check, long id, struct error *err)
{
    return send_to(check, id, err);
}
