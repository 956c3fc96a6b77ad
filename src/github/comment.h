/* The comment `/slurm-ci run [JOB...] [mode=M] [sha=SHA]`, and what it approves. */
#pragma once

#include "github/api.h"

struct comment_command {
    struct strv jobs;
    char *mode; /* or NULL */
    char *sha;  /* in lower case, or NULL */
};

/* Reads the first line of a comment. Returns 1 for a command, 0 for a comment that is not meant
 * for us, and -1 for one that is, but is wrong. `command` is all zeros. */
int comment_parse(struct comment_command *command, const char *body, struct error *err);
void comment_command_clear(struct comment_command *command);

/* Whether the command, from someone who may write, lets the pull request's head run. If not, `why`
 * says what to comment instead. A fork needs its whole commit id: a prefix can be forged, and the
 * head can move between the review and the comment. */
bool comment_approves(const struct comment_command *command, const struct pull_request *pull,
                      struct error *why);
/* How to approve this head of a fork, in at most 140 characters. */
char *comment_approval_hint(const char *head);
