/* The service that takes a workflow's artifacts. A zip goes up in version 4 of its protocol, which
 * Gitea and act speak too. Any other file needs version 7, which only GitHub has. */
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

/* An artifact on its way up. */
struct artifact_draft {
    const char *type; /* the media type of a file that is not zipped, else NULL */
    char *name;
    char *url; /* that takes the blocks */
    long blocks;
};

void artifact_draft_clear(struct artifact_draft *draft);

/* From ACTIONS_RESULTS_URL and ACTIONS_RUNTIME_TOKEN. Asks nothing. */
int artifact_service_open(struct artifact_service *service, const char *ca_file, struct error *err);
void artifact_service_clear(struct artifact_service *service);

/* Returns 1 with the draft's URL, or 0 if the workflow run has its name already. `retention` is in
 * seconds, or UNKNOWN. */
int artifact_service_create(struct artifact_service *service, struct artifact_draft *draft,
                            long retention, struct error *err);
/* Sends the next block: the `body` or the `source` of `content`. */
int artifact_service_put(struct artifact_service *service, struct artifact_draft *draft,
                         struct http_request content, struct error *err);
/* Joins the blocks, and makes the artifact visible. Returns its id, or -1. */
long artifact_service_finish(struct artifact_service *service, const struct artifact_draft *draft,
                             long bytes, const char *digest, struct error *err);
