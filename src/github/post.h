/* Putting one report under its name on a commit: as a status, a check run or both, and never over
 * another site's failure. */
#pragma once

#include "github/check_text.h"
#include "github/commit_page.h"
#include "github/sent.h"
#include "report/excerpt.h"

/* Borrows everything. */
struct poster {
    struct client *client;
    const char *commit;
    const char *url; /* of the run's page; may be NULL */
    struct commit_page page;
    struct stamp stamp; /* says who we are */
    struct sent *sent;  /* NULL for a notice, which is a status alone */
    bool short_lived;   /* our token may be gone before the run ends */
    struct notifier notifier;
    bool warned;
};

struct post {
    const struct check_text *text;
    struct stamp stamp;
    const char *url;
    bool outdated; /* a newer run speaks under this name */
    /* For a check run. */
    struct sent_entry *entry;
    const struct view *view;
    const struct excerpts *excerpts;
};

/* Works from the page as it was last read. Errors are client_call()'s. */
int post_send(struct poster *poster, const struct post *post, struct error *err);
/* Whether a final report that has been sent must be sent again, as another's has crossed it. */
bool post_was_crossed(struct poster *poster, const struct post *post);
/* Whether the page shows something else than `state` under that name, which we could change. */
bool post_would_change(const struct page_name *name, enum commit_state state);
