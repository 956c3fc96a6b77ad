/* Making a run's archive, or its page, an artifact of the workflow run that we are in. */
#pragma once

#include "artifact/artifact.h"
#include "artifact/service.h"
#include "store/run.h"

struct upload {
    bool page;      /* report.html, unzipped, and not the archive */
    long retention; /* seconds; UNKNOWN for the repository's setting */
    struct byte_progress progress;
};

/* Fills `artifact`, which is all zeros or valid. A name that is taken gets the run's tag, and then
 * a number. Returns 1, or 0 if the run was uploaded to this workflow run before. Fails with
 * ERROR_STOPPED at a request to stop. */
int artifact_upload(struct artifact_service *service, const struct run *run,
                    const struct upload *upload, struct artifact *artifact, struct error *err);
