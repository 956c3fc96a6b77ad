#include "result/job_key.h"

#include "base/text.h"
#include "plan/job_file.h"

#define SHAPE_OF struct job_key
static const struct field key_fields[] = {
    FIELD(TEXT, repository), FIELD(TEXT, folder), FIELD(BOOL, sandbox), FIELD(TEXT, run_name),
    FIELD(TEXT, mode),       FIELD(TEXT, job),    FIELD(TEXT, target),  FIELD(TEXT, gpu_model),
};
const struct shape job_key_shape = SHAPE(key_fields);
#undef SHAPE_OF

struct job_key job_key_of(const struct origin *origin, const char *mode,
                          const struct job_result *job)
{
    struct job_key key = {origin->repository, origin->folder, origin->sandbox, origin->name,
                          (char *)mode};

    if (job) {
        key.job = job->name;
        key.target = job->target;
        key.gpu_model = job->gpu.model;
    }
    return key;
}

char *job_key_text(struct job_key key)
{
    return shape_format(&job_key_shape, &key, SHAPE_PRIVATE);
}

char *job_key_label(const struct result *result, const char *name, const char *target,
                    const char *shards)
{
    const char *mode = text_same(result->mode, DEFAULT_MODE) ? NULL : result->mode;
    const char *parts[] = {result->origin.site, result->origin.name, target, mode, shards};
    AUTO(strv) struct strv given = {0};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (text_or(parts[i], NULL))
            strv_push(&given, parts[i]);
    AUTO_FREE char *list = strv_join(&given, ", ");
    return given.count ? xasprintf("%s (%s)", name, list) : xstrdup(name);
}
