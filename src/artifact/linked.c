#include "artifact/linked.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "base/url_parts.h"
#include "github/commit_page.h"
#include "store/store.h"

/* The address of published logs has the run's id in its path. Other links, such as an App's home
 * page, have none. */
static char *run_id_in(const char *url)
{
    for (const char *at = url_split(url).path; *at; at++) {
        AUTO_FREE char *id = xstrndup(at, RUN_ID_LENGTH);

        if (run_id_is_valid(id))
            return STEAL(id);
    }
    return NULL;
}

static void add_published(struct linked *linked, const struct client *client, const char *commit,
                          const char *url)
{
    AUTO_FREE char *id = publish_url_is_valid(url) ? run_id_in(url) : NULL;

    if (!id)
        return;
    VEC_EACH (known, &linked->published)
        if (text_same(known->url, url))
            return;
    struct artifact *artifact = shape_push(&artifact_shape, &linked->published);
    artifact->name = xasprintf("%s-%s", basename(client->repository), id);
    artifact->created = clock_format(run_id_time(id));
    artifact->commit = xstrdup(commit);
    artifact->url = xstrdup(url);
    artifact->run = STEAL(id);
}

static void add_link(struct linked *linked, const struct client *client, const char *commit,
                     const char *url)
{
    AUTO_FREE char *runs = xasprintf("%s/%s/actions/runs/", client->server_url, client->repository);

    if (strncasecmp(url, runs, strlen(runs)) != 0) {
        add_published(linked, client, commit, url);
        return;
    }
    const char *id = url + strlen(runs);
    if (text_count(id) != UNKNOWN && !strv_has(&linked->workflow_runs, id))
        strv_push(&linked->workflow_runs, id);
}

int linked_read(struct linked *linked, struct client *client, const char *commit, struct error *err)
{
    AUTO(commit_page) struct commit_page page = {0};

    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (page_read(&page, client, commit, channel, err) < 0)
            return -1;
        VEC_EACH (name, &page.names)
            VEC_EACH (report, &(*name)->reports[channel])
                if (report->url)
                    add_link(linked, client, commit, report->url);
    }
    return 0;
}

void linked_clear(struct linked *linked)
{
    strv_clear(&linked->workflow_runs);
    VEC_EACH (artifact, &linked->published)
        artifact_clear(artifact);
    free(linked->published.items);
}

char *linked_archive_url(const char *url)
{
    if (text_ends(url, ".html"))
        return xasprintf("%.*s" RUN_ARCHIVE, (int)(basename(url) - url), url);
    return xasprintf("%s%s" RUN_ARCHIVE, url, text_ends(url, "/") ? "" : "/");
}
