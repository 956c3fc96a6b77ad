/* A status that says why no run speaks for a commit, or not yet. */
#pragma once

#include "github/api.h"

/* Borrows everything. */
struct notice {
    const char *commit;
    const char *site_id; /* as in struct report_subject */
    const char *name;    /* from overall_name() */
    enum commit_state state;
    const char *text;
    bool unless_reported; /* it gives way to any verdict, and to a run that is under way */
};

/* Says nothing where that would hide another site's failure. Errors are client_call()'s. */
int notice_send(struct client *client, const struct notice *notice, struct error *err);
