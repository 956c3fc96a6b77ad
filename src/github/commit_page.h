/* What GitHub has on a commit under our names. It shows the last report of each name, and keeps the
 * earlier ones: so all who report on a commit can work out the same from it. */
#pragma once

#include "github/api.h"
#include "github/stamp.h"

/* All our names start with this. */
#define PAGE_PREFIX "slurm-ci"

/* GitHub keeps the two apart, also under one name. */
enum channel {
    CHANNEL_STATUS,
    CHANNEL_CHECK,
    CHANNEL_COUNT
};

struct page_report {
    long id;
    enum commit_state state;
    char *text;
    char *url; /* without the stamp; may be NULL */
    struct stamp stamp;
    bool fixed; /* our token has proved unable to change it */
};

struct page_reports {
    struct page_report *items; /* oldest first */
    size_t count;
};

struct page_name {
    char *name;
    struct page_reports reports[CHANNEL_COUNT];
};

/* All zeros is one that has not been read. */
struct commit_page {
    VEC(struct page_name *) names;
    bool asked[CHANNEL_COUNT];
    bool closed[CHANNEL_COUNT]; /* the token may not read it, or the server has none */
    bool used[CHANNEL_COUNT];
    long newest_status;
};

/* Brings one channel up to date. Fails only for trouble that may pass. */
int page_read(struct commit_page *page, struct client *client, const char *commit,
              enum channel channel, struct error *err);
void commit_page_clear(struct commit_page *page);

/* Never NULL, and good as long as the page; its reports are good until the next read. */
struct page_name *page_name(struct commit_page *page, const char *name);
/* The report that is shown, or NULL. */
struct page_report *page_last(const struct page_name *name, enum channel channel);
/* The one that counts, or NULL: the worse of the two channels', or a failure that stands. */
const struct page_report *page_verdict(const struct page_name *name);

/* A failure stands until the site that had it has passed. These return one, or NULL. */
const struct page_report *page_failure(const struct page_name *name);
const struct page_report *page_own_failure(const struct page_name *name, const struct stamp *ours);
const struct page_report *page_foreign_failure(const struct page_name *name,
                                               const struct stamp *ours);

/* Whether some run has said that this overall status needs the job. */
bool page_counts_for(const struct page_name *name, struct stamp_id overall);
/* Of an overall status: whether a pull request's run has stamped it, or it has ever been green. */
bool page_is_past_pull(const struct page_name *name);
/* Of an overall status: whether some run has made it wait for that. */
bool page_awaits_pull(const struct page_name *name);
/* Whether a later attempt of the same workflow job has reported. */
bool page_has_rerun(const struct page_name *name, const struct stamp *ours);
