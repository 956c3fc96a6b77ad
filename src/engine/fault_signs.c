#include "engine/fault_signs.h"

#include "base/text.h"
#include "checks/search.h"
#include "store/attempt.h"

enum {
    QUOTED_MAX = 200
};

static void keep_first(void *line, const struct match *match)
{
    char **first = line;

    if (!*first)
        *first = text_line(match->line, QUOTED_MAX);
}

/* The first line of the log that a pattern of either matches, or NULL. */
static char *matching_line(const char *log, const struct secrets *secrets,
                           const struct strv *of_job, const struct strv *of_step)
{
    AUTO(searches) struct searches searches = {secrets};
    char *line = NULL;

    VEC_EACH (pattern, of_job)
        searches_add(&searches, *pattern, keep_first, &line, NULL);
    VEC_EACH (pattern, of_step)
        searches_add(&searches, *pattern, keep_first, &line, NULL);
    searches_run(&searches, log, 0, NULL);
    return line;
}

static char *explain(const struct job *job, size_t index, const char *folder,
                     const struct secrets *secrets, long exit_code)
{
    const struct step *step = &job->steps.items[index];
    AUTO_FREE char *code = xasprintf("%ld", exit_code);
    AUTO_FREE char *log = attempt_step_path(folder, index, STEP_LOG);

    if (strv_has(&job->infrastructure.exit_codes, code) ||
        strv_has(&step->infrastructure.exit_codes, code))
        return xasprintf("step '%s' exited with %s, which 'infrastructure' lists", step->name,
                         code);
    AUTO_FREE char *line =
        matching_line(log, secrets, &job->infrastructure.match, &step->infrastructure.match);
    if (!line)
        return NULL;
    return xasprintf("step '%s' failed with a line that 'infrastructure' matches: %s", step->name,
                     line);
}

void fault_signs_find(struct found_sign *sign, const struct job *job, const char *folder,
                      const struct secrets *secrets, struct job_result *result)
{
    VEC_EACH (step, &result->steps) {
        if (step->verdict == VERDICT_FAILED)
            sign->reason = explain(job, (size_t)(step - result->steps.items), folder, secrets,
                                   step->exit_code);
        if (sign->reason)
            sign->step = step;
        if (step->verdict != VERDICT_PASSED)
            return;
    }
}

void found_sign_clear(struct found_sign *sign)
{
    free(sign->reason);
}
