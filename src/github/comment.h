/* The comments `/slurm-ci run`, `rerun` and `cancel`, who may give them, and what they approve. */
#pragma once

#include "github/api.h"

enum comment_verb {
    COMMENT_RUN,
    COMMENT_RERUN,
    COMMENT_CANCEL
};

struct comment_command {
    enum comment_verb verb;
    struct strv jobs;
    char *mode; /* or NULL */
    char *sha;  /* in lower case, or NULL */
};

/* Reads the first line of a comment. Returns 1 for a command, 0 for a comment that is not meant
 * for us, and -1 for one that is, but is wrong. `command` is all zeros. */
int comment_parse(struct comment_command *command, const char *body, struct error *err);
void comment_command_clear(struct comment_command *command);
/* Whether it is meant for us, right or wrong. */
bool comment_is_command(const char *body);

/* Whether the command, from someone who may write, lets the pull request's head run. If not, `why`
 * says what to comment instead. A fork needs its whole commit id: a prefix can be forged, and the
 * head can move between the review and the comment. To cancel runs no code, and needs neither. */
bool comment_approves(const struct comment_command *command, const struct pull_request *pull,
                      struct error *why);
/* How to approve this head of a fork, in at most 140 characters. */
char *comment_approval_hint(const char *head);

enum comment_decision {
    COMMENT_UNDECIDED, /* GitHub could not tell; ERROR_MISSING means no such pull request */
    COMMENT_IGNORED,   /* its author may not write, and must not be able to make us post */
    COMMENT_MALFORMED, /* from here on `pull` is filled, and the author is to get an answer */
    COMMENT_REFUSED,   /* see comment_approves() */
    COMMENT_APPROVED,
};

/* The one rule on who may start a run by comment, for one that comment_is_command(). Fills
 * `command` and `pull`, which own nothing, and `why` unless it is approved. */
enum comment_decision comment_decide(struct client *client, const struct issue_comment *comment,
                                     struct comment_command *command, struct pull_request *pull,
                                     struct error *why);
/* Keeps one reply to the comment: `lead`, and then any `text` as a block. */
int comment_reply(struct client *client, long pull, long comment, const char *lead,
                  const char *text, struct error *err);
