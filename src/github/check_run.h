/* Bringing one check run up to date. Any process can carry on where another stopped: see sent.c. */
#pragma once

#include "github/check_text.h"
#include "github/client.h"
#include "github/sent.h"
#include "report/excerpt.h"

/* Borrows everything. */
struct check_run {
    struct client *client;
    const char *run_id;
    const char *commit;
    const struct excerpts *excerpts;
    struct sent *sent;
    struct sent_entry *entry;
    const struct view *view;
    const struct check_text *text;
    const char *url; /* of the details; may be NULL */
    bool outdated;   /* a new one would hide a newer run's, so none is created */
};

/* Creates or updates it, with the annotations once it is final. Errors are client_call()'s. */
int check_run_send(const struct check_run *check, struct error *err);
