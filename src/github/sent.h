/* The record of what has been sent to GitHub about one run. Nothing here fails; see sent.c. */
#pragma once

#include "base/lock.h"
#include "base/shape.h"

/* One check run or status context. */
struct sent_entry {
    char *name;
    long check;      /* its id, or UNKNOWN */
    bool creating;   /* a request to create it may have gone out */
    bool annotating; /* the same for its annotations */
    char *phase;     /* as last delivered: queued, in_progress, or the conclusion */
    char *title;     /* as last delivered */
    bool final;      /* the conclusion has been delivered */
    bool linked;     /* with the link to the published logs */
    long rewordings; /* how often only the title has changed */
};

struct sent_write {
    double at; /* by clock_wall() */
};

struct sent {
    long format;
    long version;  /* rises with each change */
    char *host;    /* a digest of the API's address, only ever compared */
    bool statuses; /* they suit the token better than check runs */
    bool warned;
    bool overdue;   /* the verdict could not be delivered when the run ended */
    bool unchecked; /* the commit's page has not been read since the last write */
    VEC(struct sent_entry) entries;
    VEC(struct sent_write) writes; /* the latest, oldest first */

    /* Not stored. */
    const char *folder; /* borrowed; the caller sets it */
    struct lock lock;
};

/* Takes the lock and brings `sent` up to date. False if another holds it. */
bool sent_lock(struct sent *sent);
void sent_unlock(struct sent *sent);
void sent_save(struct sent *sent);
/* The entry of that name, made if need be; good until the next call. */
struct sent_entry *sent_entry(struct sent *sent, const char *name);
void sent_clear(struct sent *sent);

/* Once it is done, nothing more will be sent, unless the run's logs are published later. `linked`
 * is whether they have been. */
void sent_mark_done(const char *folder, bool linked);
bool sent_is_done(const char *folder, bool linked);
void sent_unmark_done(const char *folder);
