#include "plan/script_options.h"

#include <string.h>

#include "base/dir.h"
#include "base/text.h"
#include "plan/job_array.h"

/* Commas inside quotes do not divide, and quotes around a whole item are dropped. */
static int split_export(const char *list, struct strv *items, struct error *err)
{
    while (*list) {
        const char *end = list;

        for (; *end && *end != ','; end++)
            if ((*end == '"' || *end == '\'') && !(end = strchr(end + 1, *end)))
                return fail(err, "a quote is not closed");
        size_t quoted = (*list == '"' || *list == '\'') && end[-1] == *list;
        if (end > list)
            strv_push_owned(items, xstrndup(list + quoted, (size_t)(end - list) - 2 * quoted));
        list = end + (*end == ',');
    }
    return 0;
}

static void tell_of_export(const struct strmap *pairs, const struct strv *names,
                           const struct notifier *notifier)
{
    AUTO(strv) struct strv keys = {0};

    VEC_EACH (pair, pairs)
        strv_push(&keys, pair->key);
    AUTO_FREE char *set = strv_join(&keys, ", ");
    AUTO_FREE char *passed = strv_join(names, ", ");
    if (keys.count)
        notify(notifier, "the script's --export sets %s", set);
    if (names->count)
        notify(notifier, "the script's --export passes on %s, as --env would", passed);
}

static int apply_export(const char *list, struct job *job, const struct notifier *notifier,
                        struct error *err)
{
    struct batch *batch = &job->steps.items->batch;
    AUTO(strv) struct strv items = {0};
    AUTO(strmap) struct strmap pairs = {0};

    if (!list || strcasecmp(list, "ALL") == 0)
        return 0;
    batch->export_list = xstrdup(list);
    batch->exports_only_list = true;
    if (strcasecmp(list, "NONE") == 0 || strcasecmp(list, "NIL") == 0)
        return 0;
    if (split_export(list, &items, err) < 0)
        return -1;
    VEC_EACH (item, &items) {
        char *value = *item;
        const char *name = strsep(&value, "=");

        if (!value && strcasecmp(name, "ALL") == 0) {
            batch->exports_only_list = false;
            /* Later items win, so the caller's values beat the pairs so far. */
            VEC_EACH (pair, &pairs)
                strv_push(&batch->exported_names, pair->key);
        } else if (!text_is_identifier(name)) {
            return fail(err, "'%s' is not the name of a variable", name);
        } else if (value) {
            strmap_set(&pairs, name, value);
        } else {
            strv_push(&batch->exported_names, name);
        }
    }
    strmap_merge(&batch->variables, &pairs);
    tell_of_export(&pairs, &batch->exported_names, notifier);
    return 0;
}

/* A path into this folder must lead into its snapshot, when there is one. Any other may hold
 * another copy of the code, which would then be tested in the name of this one. */
static char *workspace_path(const char *path, const struct notifier *notifier)
{
    if (!path)
        return NULL;
    AUTO_FREE char *here = path_absolute(".");
    AUTO_FREE char *given = path_absolute(path);
    AUTO_FREE char *real = realpath(given, NULL);
    const char *below = path_below(real ? real : given, here);
    AUTO(strv) struct strv parts = {0};

    strv_split(&parts, text_or(below, ""), "/");
    if (below && !strv_has(&parts, ".."))
        return xstrdup(text_or(below, "."));
    notify(notifier,
           "the script's --chdir is overridden: '%s' is outside the folder under test; use 'cd' "
           "to work there",
           path);
    return NULL;
}

/* NULL for a stream that sbatch throws away; our log gets it all the same. */
static char *stream_file(const char *pattern)
{
    if (!pattern || strcasecmp(pattern, "none") == 0 || text_same(pattern, "/dev/null"))
        return NULL;
    return xstrdup(pattern);
}

/* As in slurm-$SLURM_JOB_ID.out or slurm-*.out. */
static bool names_default_log(const char *script)
{
    for (const char *at = script; (at = strstr(at, "slurm-")); at++) {
        AUTO_FREE char *rest = xstrndup(at, strcspn(at, "\n"));

        if (strstr(rest, ".out"))
            return true;
    }
    return false;
}

static int apply_streams(const struct strmap *options, struct step *step, bool is_array,
                         struct error *err)
{
    const char *output = strmap_get(options, "output");
    const char *mode = text_or(strmap_get(options, "open-mode"), "truncate");

    if (!strchr("aAtT", *mode))
        return fail(err, "'--open-mode': expected append or truncate, found '%s'", mode);
    /* Otherwise nobody would read it, and every run would leave one in the checkout. */
    if (!output && names_default_log(step->script))
        output = is_array ? "slurm-%A_%a.out" : "slurm-%j.out";
    step->batch.input = stream_file(strmap_get(options, "input"));
    step->batch.output = stream_file(output);
    step->batch.error = stream_file(text_or(strmap_get(options, "error"), output));
    step->batch.appends = *mode == 'a' || *mode == 'A';
    return 0;
}

static void tell_of_differences(const struct strmap *options, const struct step *step,
                                const struct notifier *notifier)
{
    const struct batch *batch = &step->batch;
    const char *text = step->script;

    if (strmap_get(options, "requeue"))
        notify(notifier, "the script's --requeue is overridden: slurm-ci retries jobs itself; see "
                         "'infra-retries'");
    if (batch->requeues_itself)
        notify(notifier, "'scontrol requeue' will fail: a job of slurm-ci runs at most once");
    if (strmap_get(options, "get-user-env"))
        notify(notifier, "the script's --get-user-env is overridden: your own login files are "
                         "read only by a script that starts with '#!/bin/bash -l'");
    if ((batch->output && strstr(text, "/dev/stdout")) ||
        (batch->error && strstr(text, "/dev/stderr")))
        notify(notifier, "as under sbatch, '>/dev/stdout' or '>/dev/stderr' empties the script's "
                         "log, and lines may be lost; write '>&2' or '>>/dev/stderr'");
    if (strstr(text, "scontrol") && (strstr(text, "StdOut") || strstr(text, "StdErr") ||
                                     strstr(text, "Command") || strstr(text, "JobName")))
        notify(notifier, "scontrol shows slurm-ci's own JobName, Command, StdOut and StdErr, and "
                         "not the script's");
}

int script_options_apply(const struct strmap *options, struct job *job, struct strmap *layer,
                         struct strv *tasks, const struct notifier *notifier, struct error *err)
{
    struct step *step = job->steps.items;
    const char *array = strmap_get(options, "array");
    const char *dependency = strmap_get(options, "dependency");

    if (dependency && strcasestr(dependency, "singleton"))
        return fail(err, "'--dependency': 'singleton' goes by the job's name, and each job of "
                         "slurm-ci has a name of its own; use a workflow's 'concurrency'");
    if (dependency)
        strmap_set(layer, "dependency", dependency);
    if (array && job_array_parse(array, job, tasks, err) < 0)
        return fail_context(err, "'--array'");
    if (apply_export(strmap_get(options, "export"), job, notifier, err) < 0)
        return fail_context(err, "'--export'");
    if (apply_streams(options, step, array, err) < 0)
        return -1;
    step->batch.job_name = xstrdup(strmap_get(options, "job-name"));
    step->batch.folder = workspace_path(strmap_get(options, "chdir"), notifier);
    step->batch.requeues_itself = strstr(step->script, "scontrol requeue");
    tell_of_differences(options, step, notifier);
    return 0;
}

void script_options_variables(const struct plan *plan, struct strmap *variables)
{
    VEC_EACH (job, &plan->jobs)
        VEC_EACH (step, &job->steps)
            VEC_EACH (name, &step->batch.exported_names)
                if (!strmap_get(variables, *name))
                    strmap_set(variables, *name, getenv(*name));
}
