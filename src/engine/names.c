#include "engine/names.h"

#include <string.h>

#include "base/random.h"
#include "base/text.h"
#include "store/store.h"

enum {
    TOKEN_LENGTH = 8
};

char *names_slurm_job(const struct job *job, const char *run)
{
    AUTO_FREE char *slug = text_slug(job->name);
    AUTO_FREE char *token = random_token(TOKEN_LENGTH);

    return xasprintf("%.40s.%s.%s", slug, run, token);
}

char *names_run_of(const char *slurm_name)
{
    const char *token = strrchr(slurm_name, '.');

    if (!token || strlen(token + 1) != TOKEN_LENGTH || token - slurm_name <= RUN_ID_LENGTH)
        return NULL;
    AUTO_FREE char *id = xstrndup(token - RUN_ID_LENGTH, RUN_ID_LENGTH);
    return run_id_is_valid(id) ? STEAL(id) : NULL;
}

char *names_job_folder(const struct job *job, size_t earlier)
{
    const char *top = job->side ? "" : "jobs/";

    if (earlier)
        return xasprintf("%s%s/attempt-%zu", top, job->name, earlier);
    return xasprintf("%s%s", top, job->name);
}

char *names_step_file(const char *name, size_t step, const char *ending)
{
    AUTO_FREE char *slug = text_slug(name);

    return xasprintf(ATTEMPT_STEPS "/%02zu-%s%s", step + 1, slug, ending);
}
