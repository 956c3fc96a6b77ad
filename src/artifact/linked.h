/* What a commit's statuses and check runs link to. They find what GitHub's lists of artifacts do
 * not: a run that a site has published, and a workflow run that a comment started, which belongs to
 * the default branch's commit. */
#pragma once

#include "artifact/artifact.h"
#include "github/client.h"

struct linked {
    struct strv workflow_runs;
    VEC(struct artifact) published;
};

/* `linked` is all zeros. A token that may read neither finds nothing. */
int linked_read(struct linked *linked, struct client *client, const char *commit,
                struct error *err);
void linked_clear(struct linked *linked);

/* The address of the archive beside a published page, or in a published folder. */
char *linked_archive_url(const char *url);
