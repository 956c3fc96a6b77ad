/* Bringing an artifact into a folder: whole and checked, or not at all. */
#pragma once

#include "archive/unpack.h"
#include "artifact/artifact.h"
#include "github/client.h"

struct download {
    const char *folder;
    bool packed; /* keep the bytes as they come, in one file */
    struct unpack_limits limits;
    struct byte_progress progress;

    struct unpack_totals totals; /* filled */
};

/* `client` is for an artifact on GitHub. Fails with ERROR_TOO_LARGE past limits.bytes, and with
 * ERROR_STOPPED at a request to stop. */
int artifact_download(struct client *client, const struct artifact *artifact,
                      struct download *download, struct error *err);
