/* Every call of GitHub's REST API, apart from logging in (client.h) and trying out a token
 * (api_rights.h). Errors are client_call()'s, and a `cache` is that of struct call. */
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
    bool draft;
    struct strv labels;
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
/* Gives `each` those that are open and have a head. They may be stale, and one may be missed. */
int api_open_pull_requests(struct client *client, const char *cache,
                           void (*each)(void *context, const struct pull_request *pull),
                           void *context, struct error *err);

/* Sets *number to an open one from that branch of the repository itself, whose head is `commit`;
 * else to UNKNOWN. */
int api_pull_request_of(struct client *client, const char *branch, const char *commit, long *number,
                        struct error *err);

/* Both append the changed paths, with both names of a renamed file. They return 1, or 0 where
 * GitHub cannot name them all: past its limits, for a new branch, or when the head has moved on. */
int api_pull_request_paths(struct client *client, const struct pull_request *pull,
                           struct strv *paths, struct error *err);
int api_push_paths(struct client *client, const char *before, const char *after, struct strv *paths,
                   struct error *err);

/* 1 if the user may write to the repository, else 0. */
int api_may_write(struct client *client, const char *user, struct error *err);

/* The commit at the head of a branch. */
char *api_branch_head(struct client *client, const char *branch, const char *cache,
                      struct error *err);
/* Sets the commit of each branch that starts with `prefix`, and maybe of others, by its name. The
 * prefix needs no escaping. One request covers any number of branches. */
int api_branches(struct client *client, const char *prefix, const char *cache, struct strmap *heads,
                 struct error *err);
/* GitHub's clock, in whole seconds since the epoch; ours where it names no time. */
int api_server_time(struct client *client, double *now, struct error *err);

/* Commit statuses and check runs: api_checks.c */

/* From the best to the worst. */
enum commit_state {
    COMMIT_SUCCESS,
    COMMIT_PENDING,
    COMMIT_ERROR,
    COMMIT_FAILURE
};
extern const char *const commit_state_names[4];
/* COMMIT_ERROR for any other word. */
enum commit_state commit_state_named(const char *name);

/* A status or a check run as GitHub has it. Borrows its text, which may be NULL but for the name.
 */
struct commit_report {
    long id;
    const char *name;
    enum commit_state state; /* for a check run, what a branch rule makes of it */
    const char *title;
    const char *url;
    const char *note; /* as in struct check_run_content */
};

/* Both give `each` all that a commit has had, until it returns false; statuses newest first. */
int api_statuses(struct client *client, const char *commit,
                 bool (*each)(void *context, const struct commit_report *report), void *context,
                 struct error *err);
int api_check_runs(struct client *client, const char *commit,
                   bool (*each)(void *context, const struct commit_report *report), void *context,
                   struct error *err);

struct commit_status {
    const char *context;
    enum commit_state state;
    const char *description; /* any text: it is cut and cleaned to what GitHub takes */
    const char *url;         /* may be NULL */
};

/* The context that a status of that name gets. */
char *api_status_context(const char *name);
int api_set_status(struct client *client, const char *commit, const struct commit_status *status,
                   struct error *err);

struct check_run_content {
    const char *commit;
    const char *name;
    const char *external_id; /* with the two above, it tells our check run from all others */
    const char *url;         /* may be NULL */
    const char *status;
    const char *conclusion; /* NULL until it is completed */
    const char *title;
    const char *summary; /* Markdown, which is cut to GitHub's limit */
    const char *note;    /* Markdown that follows it */
};

/* Returns 1 and sets *id if it exists, else 0. */
int api_find_check_run(struct client *client, const struct check_run_content *content, long *id,
                       struct error *err);
int api_create_check_run(struct client *client, const struct check_run_content *content, long *id,
                         struct error *err);
int api_update_check_run(struct client *client, long id, const struct check_run_content *content,
                         struct error *err);
/* 1 if it has annotations, else 0. */
int api_check_run_is_annotated(struct client *client, long id, struct error *err);
/* For one that has none yet, since GitHub adds them to those that are there. */
int api_annotate_check_run(struct client *client, long id, const struct check_run_content *content,
                           json_t *annotations, struct error *err);

/* Issues and comments: api_issues.c */

/* Borrows its text, which may be NULL. */
struct issue_comment {
    long id;
    long issue; /* the number of the issue or pull request, or UNKNOWN */
    const char *user;
    const char *body;
    double created;
};

/* Gives `each` the repository's comments that were written or edited since then, newest first. It
 * returns 0, or -1 to fail. */
int api_comments_since(struct client *client, double since, const char *cache,
                       int (*each)(void *context, const struct issue_comment *comment,
                                   struct error *err),
                       void *context, struct error *err);
/* `content` is one of GitHub's names, as "rocket" or "confused". Doing it twice is harmless. */
int api_react(struct client *client, long comment, const char *content, struct error *err);
/* Keeps one comment on an issue or pull request: makes it, or rewrites the one that we made with
 * this `marker` (a slug). The Markdown is cut to GitHub's limit. */
int api_keep_comment(struct client *client, long issue, const char *marker, const char *markdown,
                     struct error *err);

struct comment_condition {
    /* Gets the Markdown that the comment has now, or NULL. Returns 1 to write, 0 not to, or -1. */
    int (*may_write)(void *context, const char *present, struct error *err);
    void *context;
};

/* The same, if `condition` is NULL or agrees. */
int api_keep_comment_if(struct client *client, long issue, const char *marker, const char *markdown,
                        const struct comment_condition *condition, struct error *err);

/* Both texts are cut to GitHub's limits. */
struct issue_content {
    const char *title;
    const char *body;
};

/* Returns 1 and sets *number if an open issue has `marker` in its body, else 0. */
int api_find_issue(struct client *client, const char *marker, long *number, struct error *err);
/* The body holds `marker`, by which the issue is found if the reply is lost. */
int api_create_issue(struct client *client, const struct issue_content *content, const char *marker,
                     long *number, struct error *err);
/* Also opens it again. */
int api_update_issue(struct client *client, long number, const struct issue_content *content,
                     struct error *err);
int api_close_issue(struct client *client, long number, struct error *err);

/* Workflow runs and their artifacts: api_actions.c */

/* Appends the ids of the commit's workflow runs. */
int api_workflow_runs(struct client *client, const char *commit, struct strv *ids,
                      struct error *err);

/* Either narrows the list, and may be NULL. */
struct artifact_filter {
    const char *workflow_run;
    const char *name;
};

/* Sets *reply to a page, from 1, of the list. It goes by number, since Gitea links no pages here.
 */
int api_artifacts_page(struct client *client, const struct artifact_filter *filter, int page,
                       json_t **reply, struct error *err);
int api_download_artifact(struct client *client, long id, const struct http_sink *sink,
                          struct error *err);
