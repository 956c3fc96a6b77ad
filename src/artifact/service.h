/* The service that takes a workflow's artifacts, in version 4 of its protocol: the one that GitHub,
 * Gitea and act all speak. */
#pragma once

#include "http/http.h"

/* All zeros is a closed one. */
struct artifact_service {
    struct http http;
    char *origin;
    const char *token;
    char *run_id; /* the service's own ids, from the token */
    char *job_id;
};

/* From ACTIONS_RESULTS_URL and ACTIONS_RUNTIME_TOKEN. Asks nothing. */
int artifact_service_open(struct artifact_service *service, const char *ca_file, struct error *err);
void artifact_service_clear(struct artifact_service *service);

/* Returns 1 with the URL to send the blocks to, or 0 if the workflow run has that name already.
 * `retention` is in seconds, or UNKNOWN. */
int artifact_service_create(struct artifact_service *service, const char *name, long retention,
                            char **url, struct error *err);
/* Sends block `index` (from 0, in order): the `body` or the `source` of `content`. */
int artifact_service_put(struct artifact_service *service, const char *url, long index,
                         struct http_request content, struct error *err);
/* Joins the blocks, and makes the artifact visible. Returns its id, or -1. */
long artifact_service_finish(struct artifact_service *service, const char *name, const char *url,
                             long blocks, long bytes, const char *digest, struct error *err);
