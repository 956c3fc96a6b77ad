/* What a workflow's event says, read from its variables and its payload. Asks nothing. */
#pragma once

#include "github/api.h"

/* Borrows everything; any may be NULL. */
struct event_source {
    const char *name; /* GITHUB_EVENT_NAME */
    const char *sha;  /* GITHUB_SHA */
    const char *ref;  /* GITHUB_REF */
    const json_t *payload;
};

/* What is not known is NULL, UNKNOWN or false. */
struct workflow_event {
    char *commit; /* to test and to report on; for a comment, not known until GitHub is asked */
    char *merge;  /* GitHub's test merge of it, which may be tested in its place */
    char *before; /* what its changes are counted from */
    char *branch; /* the pushed or chosen one, or what a merge group goes into */
    char *tag;
    bool default_branch;
    bool fork;
    struct pull_request pull; /* its number is 0 without one; a comment gives the number alone */
    long comment;
    char *commenter;
    char *comment_text;
    struct strv jobs; /* the inputs `jobs` and `mode` of a dispatch */
    char *mode;
    char *skipped; /* why there is nothing to test */
};

/* `event` must own nothing, and is to be cleared after a failure too. */
int workflow_event_read(struct workflow_event *event, const struct event_source *source,
                        struct error *err);
void workflow_event_clear(struct workflow_event *event);
