/* What chooses a job's lasting workspace. Its family says whose it is: the scope of trust, and
 * which jobs these are. Its settings are all else that a build depends on and no build tool
 * notices. */
#pragma once

#include "archive/file_list.h"
#include "store/run.h"

struct cache_key {
    char *family;           /* the folder of such workspaces */
    struct strmap settings; /* a digest of each, by its name for people */
    struct strv paths;      /* the patterns of what is kept, */
    struct strv reports;    /* but for these, which only a step of this run may write */
    char *unmatched;        /* a pattern of `key-files` that matches nothing, or NULL */
};

/* Fills `key`, which is all zeros, for the workspace that the job works in. `sources` lists
 * `folder`. */
void cache_key_make(struct cache_key *key, const struct run *run, const struct job *job,
                    const char *folder, const struct file_index *sources);
void cache_key_clear(struct cache_key *key);

int cache_key_save(const struct cache_key *key, const char *folder, struct error *err);
/* The name of a setting that was otherwise when one was saved in `folder`, or NULL. */
char *cache_key_difference(const struct cache_key *key, const char *folder);
/* Whether that one has the run's own settings. A rerun takes a workspace over as it stands, and may
 * have been given others. */
bool cache_key_has_settings_of(const char *folder, const struct run *run);
