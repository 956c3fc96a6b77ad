/* Bringing one check run up to date. Any process can carry on where another stopped: see sent.c. */
#pragma once

#include "github/post.h"

/* Borrows everything. */
struct check_run {
    struct client *client;
    const char *commit;
    struct sent *sent;
    const struct post *post;
};

/* Creates or updates ours, with the annotations once it is final. None is created for an outdated
 * post, since it would hide a newer run's. Errors are client_call()'s. */
int check_run_send(const struct check_run *check, struct error *err);
/* Gives another run's check run our content. */
int check_run_overwrite(const struct check_run *check, long id, struct error *err);
