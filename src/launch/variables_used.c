#include "launch/variables_used.h"

#include <string.h>

#include "base/text.h"
#include "launch/credential.h"
#include "launch/environment.h"
#include "plan/exports.h"
#include "slurm/command.h"

struct search {
    const struct strmap *env;
    const struct strmap *named;
    struct strv passed;
    struct strv missing;
};

static void search_clear(struct search *search)
{
    strv_clear(&search->passed);
    strv_clear(&search->missing);
}

/* The job gets its own, which ours must not stand in for. */
static bool is_set_for_job(const char *name)
{
    return environment_is_local(name) || text_starts(name, "SLURM") ||
           text_ends(name, "_VISIBLE_DEVICES") || text_same(name, "TMPDIR") ||
           text_same(name, "UID");
}

static bool is_assigned(const char *text, const char *name)
{
    for (const char *at = text; text && (at = strstr(at, name)); at++)
        if (at[strlen(name)] == '=' && (at == text || strchr(" \t\n;(&|", at[-1])))
            return true;
    return false;
}

static bool arrives(const struct search *search, const struct job *job, const struct step *step,
                    const char *name)
{
    const char *passed = search->env ? strmap_get(search->env, name) : NULL;

    if (!search->env && slurm_command_inherits(name)) /* that host has its own */
        return true;
    return is_set_for_job(name) || strmap_get(search->named, name) || strmap_get(&job->env, name) ||
           (step && (strmap_get(&step->env, name) || exports_have(&job->exports, name))) ||
           is_assigned(job->setup, name) ||
           (passed && (text_same(passed, getenv(name)) || slurm_command_inherits(name)));
}

/* `step` is NULL for the job's own texts. */
static void search_text(struct search *search, const struct job *job, const struct step *step,
                        const char *text)
{
    AUTO(strv) struct strv seen = {0};

    for (const char *at = text; at && (at = strchr(at, '$'));) {
        at += 1 + strspn(at + 1, "{#!");
        AUTO_FREE char *name = xstrndup(at, text_identifier_length(at));
        const char *value = *name ? getenv(name) : NULL;

        if (!value || strv_has(&seen, name))
            continue;
        strv_push(&seen, name);
        if (arrives(search, job, step, name))
            continue;
        bool passes = search->env && step && text == step->script &&
                      !step->batch.exports_only_list && !is_credential(name, value);
        struct strv *list = passes ? &search->passed : &search->missing;
        if (!strv_has(list, name) && (passes || !is_assigned(text, name)))
            strv_push(list, name);
    }
}

static void search_job(struct search *search, const struct job *job)
{
    search_text(search, job, NULL, job->setup);
    search_text(search, job, NULL, job->prepare);
    VEC_EACH (export, &job->exports)
        search_text(search, job, job->steps.items, export_text(*export));
    VEC_EACH (step, &job->steps) {
        search_text(search, job, step, step->run);
        search_text(search, job, step, step->script);
        VEC_EACH (word, &step->argv)
            search_text(search, job, step, *word);
    }
}

void variables_used_check(struct strmap *env, const struct plan *plan, const struct strmap *named,
                          const struct notifier *notifier)
{
    AUTO(search) struct search search = {env, named};

    VEC_EACH (job, &plan->jobs)
        if (job == plan->jobs.items || !text_same(job[-1].group, job->group))
            search_job(&search, job);
    VEC_EACH (name, &search.passed)
        strmap_set(env, *name, getenv(*name));
    AUTO_FREE char *passed = strv_join(&search.passed, ", ");
    if (search.passed.count)
        notify(notifier, "the script gets these variables, since it names them: %s", passed);
    VEC_EACH (name, &search.missing)
        notify(notifier,
               "a step uses $%s, but its value here will not reach the job; pass it with "
               "--env %s",
               *name, *name);
}
