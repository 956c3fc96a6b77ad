/* Workflow runs and their artifacts. */
#include "base/buf.h"
#include "github/api.h"
#include "http/json.h"
#include "http/url.h"

static int take_run(void *context, json_t *item, struct error *err)
{
    (void)err;
    strv_pushf(context, "%ld", json_count_at(item, "id"));
    return 0;
}

int api_workflow_runs(struct client *client, const char *commit, struct strv *ids,
                      struct error *err)
{
    struct listing listing = {.key = "workflow_runs", .each = take_run, .context = ids};

    return client_list(client, &listing, err, "actions/runs?head_sha=%s", commit);
}

int api_artifacts_page(struct client *client, const struct artifact_filter *filter, int page,
                       json_t **reply, struct error *err)
{
    AUTO(call) struct call call = {0};
    AUTO(buf) struct buf path = {0};

    buf_puts(&path, "actions/");
    if (filter->workflow_run) {
        AUTO_FREE char *run = url_escape(filter->workflow_run);

        buf_printf(&path, "runs/%s/", run);
    }
    buf_puts(&path, "artifacts?");
    if (filter->name) {
        AUTO_FREE char *name = url_escape(filter->name);

        buf_printf(&path, "name=%s&", name);
    }
    if (client_call(client, &call, err, "%sper_page=100&limit=100&page=%d", path.data, page) < 0)
        return -1;
    *reply = STEAL(call.json);
    return 0;
}

int api_download_artifact(struct client *client, long id, const struct http_sink *sink,
                          struct error *err)
{
    AUTO(call) struct call call = {.sink = sink};

    return client_call(client, &call, err, "actions/artifacts/%ld/zip", id);
}
