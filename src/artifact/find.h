/* Finding artifacts. */
#pragma once

#include "artifact/artifact.h"
#include "github/client.h"
#include "store/store.h"

/* What is NULL or UNKNOWN matches all. */
struct artifact_query {
    /* A name or its first parts; in the local store also the start of a run's id, or "last". */
    const char *name;
    const char *workflow_run;
    const char *commit; /* or the start of one, in lower case */
    long pull_request;  /* on GitHub, this means its head commit */
    bool forks;         /* whether those of a fork's code count */
    bool pages;         /* whether a run's page counts without being named */
    long limit;         /* from 1 up */
};

/* Both fill an all-zero list. Where some have the very name (see artifact_name_is()), those that
 * merely start with it are left out. */
int artifact_find_local(const struct store *store, const struct artifact_query *query,
                        struct artifacts *found, struct error *err);
/* A whole commit id or a pull request also finds what the statuses link to; see linked.h.
 * Where only a walk through the repository's list can answer, it ends after the newest 1000. */
int artifact_find_github(struct client *client, const struct artifact_query *query,
                         struct artifacts *found, struct error *err);
