/* What poll remembers of a repository. What it has seen and what it must do about that are saved in
 * one file, so each push and each comment makes exactly one chore. */
#pragma once

#include "cron/remote.h"

enum chore_kind {
    CHORE_RUN,
    CHORE_ASK,   /* say on a fork's commit how to approve it */
    CHORE_REPLY, /* say why a comment starts nothing */
    CHORE_DONE,  /* to be dropped */
};

struct chore {
    enum chore_kind kind;
    char *ref; /* the key of `heads` */
    char *commit;
    char *branch;
    char *before; /* of a push: the branch's earlier head, or NULL */
    long pull;    /* UNKNOWN for a push */
    char *base;   /* the pull request's base branch */
    long comment; /* that asked for it, or UNKNOWN */
    struct strv jobs;
    char *mode;
    char *reply;

    char *run; /* the one that is being started, or NULL */
    long failures;
    struct plan held; /* by the day's budget; else empty */
};

struct agenda_state {
    long format;
    struct strmap heads;      /* the commit of each followed branch and open pull request */
    double since;             /* by GitHub's clock: older comments are dealt with */
    struct numbers comments;  /* so are these, by id, each with its time */
    VEC(struct chore) chores; /* oldest first */
};

struct agenda {
    struct cron *cron;
    const struct repository *repository;
    struct remote remote;
    char *path;
    char *cache; /* for conditional requests */
    char *saved; /* the text that the file has */
    struct agenda_state state;
};

/* Also finds out what became of a run that a killed pass was starting. */
int agenda_open(struct agenda *agenda, struct cron *cron, const struct repository *repository,
                struct error *err);
/* Writes only if something has changed. */
int agenda_save(struct agenda *agenda, struct error *err);
/* Drops finished chores, which moves the others. */
void agenda_compact(struct agenda *agenda);
void agenda_clear(struct agenda *agenda);

/* Good until the next one is added. */
struct chore *agenda_add(struct agenda *agenda, enum chore_kind kind, const char *ref,
                         const char *commit);
char *agenda_pull_ref(long number);
