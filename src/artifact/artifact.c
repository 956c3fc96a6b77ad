#include "artifact/artifact.h"

#define SHAPE_OF struct artifact
static const struct field artifact_fields[] = {
    FIELD(TEXT, name),    FIELD(LONG, id),      FIELD(LONG, bytes),   FIELD(TEXT, digest),
    FIELD(TEXT, created), FIELD(TEXT, expires), FIELD(BOOL, expired), FIELD(TEXT, workflow_run),
    FIELD(TEXT, commit),  FIELD(TEXT, branch),  FIELD(BOOL, fork),    FIELD(TEXT, url),
    FIELD(TEXT, run),     FIELD(TEXT, verdict), FIELD(TEXT, path),
};
const struct shape artifact_shape = SHAPE(artifact_fields);
#undef SHAPE_OF

#define SHAPE_OF struct artifacts
static const struct field artifacts_fields[] = {
    FIELD(LONG, format),
    FIELD(VEC, artifacts, .shape = &artifact_shape),
};
const struct shape artifacts_shape = SHAPE(artifacts_fields);
#undef SHAPE_OF

bool artifact_is_published(const struct artifact *artifact)
{
    return artifact->run && artifact->url;
}

void artifact_clear(struct artifact *artifact)
{
    shape_clear(&artifact_shape, artifact);
}

void artifacts_clear(struct artifacts *list)
{
    shape_clear(&artifacts_shape, list);
}

void byte_progress_show(const struct byte_progress *progress, long done, long total)
{
    if (progress->call)
        progress->call(progress->context, done, total);
}
