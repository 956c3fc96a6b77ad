/* What we ask of GitHub and tell it, as typed calls. Errors are client_call()'s. */
#pragma once

#include "github/client.h"

/* Whether `text` is a whole commit id in lower case, and not the zeros that stand for none. */
bool commit_is_valid(const char *text);

enum {
    COMMIT_PREFIX_MIN = 7
};

/* `text` in lower case if it could be a commit id or the start of one, else NULL. */
char *commit_prefix(const char *text);

struct pull_request {
    long number;
    bool open;
    bool fork; /* its head is in another repository, or in one that is gone */
    char *head;
    char *merge; /* GitHub's test merge, which may be of an older head; or NULL */
    char *head_branch;
    char *base; /* the base's commit, or NULL */
    char *base_branch;
    long changed_files; /* UNKNOWN in a list */
};

/* From GitHub's JSON, as in a list or an event. `pull` must own nothing. */
int pull_request_read(struct pull_request *pull, const json_t *json, struct error *err);
void pull_request_clear(struct pull_request *pull);

int api_pull_request(struct client *client, long number, struct pull_request *pull,
                     struct error *err);

/* Both append the changed paths, with both names of a renamed file. They return 1, or 0 where
 * GitHub cannot name them all: past its limits, for a new branch, or when the head has moved on. */
int api_pull_request_paths(struct client *client, const struct pull_request *pull,
                           struct strv *paths, struct error *err);
int api_push_paths(struct client *client, const char *before, const char *after, struct strv *paths,
                   struct error *err);

/* 1 if the user may write to the repository, else 0. */
int api_may_write(struct client *client, const char *user, struct error *err);
/* `content` is one of GitHub's names, as "rocket" or "confused". Doing it twice is harmless. */
int api_react(struct client *client, long comment, const char *content, struct error *err);

struct commit_status {
    const char *context;
    const char *state;       /* pending, success, failure or error */
    const char *description; /* any text: it is cut and cleaned to what GitHub takes */
    const char *url;         /* may be NULL */
};

int api_set_status(struct client *client, const char *commit, const struct commit_status *status,
                   struct error *err);

/* Keeps one comment on an issue or pull request: makes it, or rewrites the one that we made with
 * this `marker` (a slug). The Markdown is cut to GitHub's limit. */
int api_keep_comment(struct client *client, long issue, const char *marker, const char *markdown,
                     struct error *err);
