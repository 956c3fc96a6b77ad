/* For `doctor`: what the credentials can do on a repository. Nothing is created: a right to write
 * shows in how GitHub refuses an empty request, as invalid or as forbidden. */
#pragma once

#include "github/client.h"

enum right_kind {
    RIGHT_REPOSITORY, /* to reach GitHub and see the repository; without it the rest is UNTRIED */
    RIGHT_STATUSES,
    RIGHT_CHECKS,
    RIGHT_CONTENTS,
    RIGHT_PULL_REQUESTS,
    RIGHT_ISSUES,
    RIGHT_ARTIFACTS,
    RIGHT_COUNT,
};

enum right_state {
    RIGHT_UNTRIED,
    RIGHT_GRANTED,
    RIGHT_DENIED,
    RIGHT_UNCLEAR, /* GitHub did not answer */
};

struct right {
    const char *name; /* as in "post commit statuses" */
    enum right_state state;
    char *why;        /* unless granted or untried: the error */
    const char *cure; /* what to grant, and what goes missing without it */
};

struct rights {
    struct right items[RIGHT_COUNT];
};

/* Fills `rights`, which must own nothing. Returns whether a run could report on a commit, for which
 * statuses or checks will do. */
bool rights_probe(struct rights *rights, struct client *client);
void rights_clear(struct rights *rights);
