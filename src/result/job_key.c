#include "result/job_key.h"

#include <string.h>

#include "base/buf.h"
#include "base/text.h"
#include "plan/job_file.h"

/* With its length, so that no text in one part can pass for the next. */
static void add_part(struct buf *key, const char *part)
{
    const char *text = text_or(part, "");

    buf_printf(key, "%zu:%s", strlen(text), text);
}

char *job_key(enum job_key_purpose purpose, const struct origin *origin, const char *mode,
              const struct job_result *job)
{
    struct buf key = {0};

    add_part(&key, origin->repository);
    add_part(&key, mode);
    if (purpose == JOB_KEY_TESTS)
        add_part(&key, origin->commit);
    else
        add_part(&key, origin->sandbox ? "sandbox" : NULL);
    if (job)
        add_part(&key, job->name);
    if (job && purpose == JOB_KEY_METRICS) {
        add_part(&key, job->target);
        add_part(&key, job->gpu.model);
    }
    return buf_take(&key);
}

char *job_key_label(const struct result *result, const char *name, const char *target,
                    const char *shards)
{
    const char *mode = text_same(result->mode, DEFAULT_MODE) ? NULL : result->mode;
    const char *parts[] = {result->origin.name, target, mode, shards};
    AUTO(strv) struct strv given = {0};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (text_or(parts[i], NULL))
            strv_push(&given, parts[i]);
    AUTO_FREE char *list = strv_join(&given, ", ");
    return given.count ? xasprintf("%s (%s)", name, list) : xstrdup(name);
}
