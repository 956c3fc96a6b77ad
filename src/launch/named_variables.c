#include "launch/named_variables.h"

#include <string.h>

#include "base/text.h"
#include "cli/say.h"
#include "plan/script_options.h"

void named_variables_of_site(struct request *request, const struct site *site, const char *name)
{
    VEC_EACH (repository, &site->repositories)
        if (strcasecmp(repository->name, text_or(name, "")) == 0)
            strmap_merge(&request->secret_files, &repository->secrets);
}

static void push_name(struct strv *names, const char *given)
{
    AUTO_FREE char *name = xstrndup(given, strcspn(given, "="));

    if (!strv_has(names, name))
        strv_push(names, name);
}

static void list_secrets(const struct request *request, struct strv *names)
{
    VEC_EACH (given, &request->secrets)
        push_name(names, *given);
    VEC_EACH (file, &request->secret_files)
        push_name(names, file->key);
}

static void tell_if_withheld(const struct run_spec *spec, const struct request *request,
                             const struct strv *names)
{
    AUTO_FREE char *list = strv_join(names, ", ");

    if (request->origin.fork && names->count && spec->plan.jobs.count)
        say("a fork's code gets no secrets; withheld: %s", list);
}

/* As after `-- curl "$TOKEN"`, where the caller's shell has put the value in. */
static bool is_in_plan(const struct run_spec *spec)
{
    if (!secrets_any(&spec->masked))
        return false;
    AUTO_FREE char *text = shape_format(&plan_shape, &spec->plan, SHAPE_PRIVATE);
    AUTO_FREE char *masked = secrets_hide(&spec->masked, text);

    return !text_same(text, masked);
}

int named_variables_take(struct run_spec *spec, const struct request *request,
                         struct strmap *variables, struct error *err)
{
    AUTO(strv) struct strv secrets = {0};

    if (request_variables(request, variables, err) < 0)
        return -1;
    list_secrets(request, &secrets);
    VEC_EACH (variable, variables)
        if (!strv_has(&secrets, variable->key))
            strv_push(&spec->variable_names, variable->key);
    VEC_EACH (given, &request->secrets)
        push_name(&spec->secret_names, *given);
    spec->site_secrets = request->secret_files.count;
    script_options_variables(&spec->plan, variables);
    spec->named_variables = variables->count;
    VEC_EACH (variable, variables) {
        bool is_secret = strv_has(&secrets, variable->key);

        /* With no salt, `secrets` would be taken for that of a run of format 1. */
        secrets_add(&spec->secrets, is_secret ? "" : variable->value, 1);
        if (is_secret)
            secrets_add(&spec->masked, variable->value, SECRET_BYTES_MIN);
    }
    tell_if_withheld(spec, request, &secrets);
    if (is_in_plan(spec))
        say("the value of a secret is also in the text of a job, which Slurm and the run's folder "
            "keep unmasked; let the job read the variable instead");
    return 0;
}

void named_variables_confine(const struct request *request, struct strmap *variables,
                             struct strmap *env)
{
    AUTO(strv) struct strv secrets = {0};

    list_secrets(request, &secrets);
    VEC_EACH (name, &secrets) {
        strmap_set(env, *name, NULL);
        if (request->origin.fork)
            strmap_set(variables, *name, NULL);
    }
}
