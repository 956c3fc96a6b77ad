/* Bringing an artifact into a folder: whole and checked, or not at all, unless it is too large. */
#pragma once

#include "archive/unpack.h"
#include "artifact/artifact.h"
#include "github/client.h"

#define DOWNLOAD_PARTIAL "partial"

struct download {
    const char *folder;
    bool packed; /* keep the bytes as they come, in one file */
    struct unpack_limits limits;
    struct byte_progress progress;

    struct unpack_totals totals; /* filled */
    bool partial; /* filled: what came before a limit is in `folder`/DOWNLOAD_PARTIAL */
};

/* `client` is for an artifact on GitHub. Fails with ERROR_TOO_LARGE past a limit, and with
 * ERROR_STOPPED at a request to stop. */
int artifact_download(struct client *client, const struct artifact *artifact,
                      struct download *download, struct error *err);
