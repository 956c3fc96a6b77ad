/* What poll remembers of a repository. What it has seen and what it must do about that are saved in
 * one file, so each push and each comment makes exactly one request. */
#pragma once

#include "cron/remote.h"

/* What a pull request has been at any time since its head came. It only grows, so a stale list or
 * a label that comes back repeats nothing. */
struct poll_pull {
    long number;
    bool draft;
    struct strv labels;
};

extern const struct shape poll_pull_shape;

enum poll_request_kind {
    POLL_RUN,
    POLL_ASK,    /* say on a fork's commit how to approve it */
    POLL_REPLY,  /* say why a comment starts nothing */
    POLL_DONE,   /* to be dropped */
    POLL_CANCEL, /* end the runs of a pull request, as a comment asks */
};

struct poll_request {
    enum poll_request_kind kind;
    char *ref; /* the key of `heads` */
    char *commit;
    char *branch;
    char *before;  /* of a push: the branch's earlier head, or NULL */
    long pull;     /* UNKNOWN for a push and for an entry */
    char *base;    /* the base branch of a pull request or of a merge queue's entry, else NULL */
    bool own_pull; /* the pull request is known to be no fork's */
    long comment;  /* that asked for it, or UNKNOWN */
    bool rerun;    /* of the commit's last run */
    struct strv jobs;
    char *mode;
    char *reply;
    struct poll_pull
        was; /* where a label or the end of a draft made it; else its number is UNKNOWN */

    char *run; /* the one that is being started, or NULL */
    long failures;
    struct plan postponed; /* by the day's budget; else empty */
    double blocked_at;     /* when a mistake of the site's last held it back, or NAN */
    long site_time;        /* of the site file then, in milliseconds */
};

struct poll_stored {
    long format;
    struct strmap heads;   /* the commit of each followed branch and open pull request */
    struct strv branches;  /* the site file's, when its patterns were last listed */
    struct strmap skipped; /* by ref, the `before` of a push with a skip marker; "" for none */
    VEC(struct poll_pull) pulls;       /* those whose drafts and labels are followed */
    double since;                      /* by GitHub's clock: older comments are dealt with */
    struct numbers comments;           /* so are these, by id, each with its time */
    VEC(struct poll_request) requests; /* oldest first */
};

struct poll_state {
    struct cron *cron;
    const struct repository *repository;
    struct remote remote;
    char *path;
    char *cache; /* for conditional requests */
    char *saved; /* the text that the file has */
    struct poll_stored state;
};

/* Also finds out what became of a run that a killed pass was starting. */
int poll_state_open(struct poll_state *poll, struct cron *cron, const struct repository *repository,
                    struct error *err);
/* Writes only if something has changed. */
int poll_state_save(struct poll_state *poll, struct error *err);
/* Drops finished requests, which moves the others. */
void poll_state_compact(struct poll_state *poll);
void poll_state_clear(struct poll_state *poll);

/* Good until the next one is added. */
struct poll_request *poll_state_add(struct poll_state *poll, enum poll_request_kind kind,
                                    const char *ref, const char *commit);
char *poll_state_pull_ref(long number);
/* NULL where its drafts and labels are not followed. Good until one is added or forgotten. */
struct poll_pull *poll_state_pull(const struct poll_state *poll, long number);
void poll_state_forget_pull(struct poll_state *poll, long number);
