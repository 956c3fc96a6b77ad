/* An archive of logs, on GitHub, in the local store, or where a site has published it. */
#pragma once

#include "base/shape.h"

/* Whatever is not known is NULL or UNKNOWN. */
struct artifact {
    char *name;
    long id; /* GitHub's */
    long bytes;
    char *digest; /* as in sha256:HEX */
    char *created;
    char *expires;
    bool expired;
    char *workflow_run;
    char *commit;
    char *branch;
    bool fork;
    char *url; /* for a browser */

    char *run; /* unless it is on GitHub */

    /* In the local store. */
    char *verdict;
    char *path;
};

struct artifacts {
    long format;
    VEC(struct artifact) artifacts; /* newest first */
};

extern const struct shape artifact_shape, artifacts_shape;

bool artifact_is_published(const struct artifact *artifact);
void artifact_clear(struct artifact *artifact);
void artifacts_clear(struct artifacts *list);

/* Told how far a transfer is; `total` may be UNKNOWN. May be all zeros. */
struct byte_progress {
    void (*call)(void *context, long done, long total);
    void *context;
};

void byte_progress_show(const struct byte_progress *progress, long done, long total);
