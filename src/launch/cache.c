#include "launch/cache.h"

#include "base/digest.h"
#include "base/dir.h"
#include "base/text.h"
#include "git/files.h"
#include "launch/credential.h"
#include "plan/cache.h"
#include "store/cache_scope.h"

static const char *why_uncached(const struct request *request)
{
    if (request->compared_commit)
        return "a comparison builds both sides from nothing";
    if (cache_is_shunned(&request->origin))
        return "'nightly' builds from nothing";
    if (!request->snapshot && !request->event.name)
        return "by hand, only a run with --snapshot has a lasting workspace";
    return NULL;
}

void launch_plan_caches(struct plan *plan, const struct request *request)
{
    plan->no_cache = request->no_cache;
    if (!plan_has_cache(plan))
        return;
    plan->uncached = xstrdup(why_uncached(request));
    if (!plan->uncached)
        cache_assign(plan);
}

int launch_trim_snapshot(const struct run *run, struct error *err)
{
    AUTO(strv) struct strv patterns = {0};
    AUTO(strv) struct strv ignored = {0};

    VEC_EACH (job, &run->spec.plan.jobs)
        VEC_EACH (path, &job->cache.paths)
            if (!strv_has(&patterns, *path))
                strv_push(&patterns, *path);
    if (patterns.count && git_ignored(".", &ignored, err) < 0)
        return -1;
    VEC_EACH (path, &ignored) {
        AUTO_FREE char *copy = path_join(run->spec.workspace, *path);

        if (cache_patterns_match(&patterns, *path, true) && dir_remove(copy, err) < 0)
            return -1;
    }
    return 0;
}

static void add_setting(struct run_spec *spec, const char *name, const char *value)
{
    AUTO_FREE char *digest = digest_of(text_or(value, ""));

    strmap_set(&spec->cache_settings, name, digest);
}

/* The value of a secret or a token is no setting, and may be new for each run. But a build may keep
 * a secret in its files, where a run without it would not mask it. */
static void add_variable(struct run_spec *spec, const struct pair *variable)
{
    bool is_secret = !strv_has(&spec->variable_names, variable->key);
    AUTO_FREE char *name =
        xasprintf(is_secret ? "whether the secret %s is given" : "--env %s", variable->key);

    if (is_secret)
        add_setting(spec, name, *variable->value ? "yes" : "no");
    else if (!is_credential(variable->key, variable->value))
        add_setting(spec, name, variable->value);
}

int launch_open_caches(struct run *run, const struct request *request, const struct strmap *env,
                       struct error *err)
{
    struct run_spec *spec = &run->spec;
    AUTO(strmap) struct strmap variables = {0};

    if (!spec->plan.jobs.count)
        return 0;
    if (cache_folder_make(run, err) < 0)
        return -1;
    if (!plan_has_cache(&spec->plan))
        return 0;
    if (request_variables(request, &variables, err) < 0)
        return -1;
    add_setting(spec, "the list of modules that were loaded at submission",
                strmap_get(env, "LOADEDMODULES"));
    VEC_EACH (variable, &variables)
        add_variable(spec, variable);
    return 0;
}
