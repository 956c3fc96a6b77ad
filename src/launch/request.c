#include "launch/request.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/secrets.h"
#include "base/text.h"

#define SHAPE_OF struct request
static const struct field request_fields[] = {
    FIELD(TEXT, file),
    FIELD(TEXT, script),
    FIELD(STRV, command),
    FIELD(STRV, jobs),
    FIELD(TEXT, target),
    FIELD(TEXT, mode),
    FIELD(BOOL, mode_optional),
    FIELD(STRMAP, slurm),
    FIELD(STRV, sbatch),
    FIELD(STRV, modules),
    FIELD(TEXT, container),
    FIELD(STRV, artifacts),
    FIELD(STRV, junit),
    FIELD(TEXT, min_tests),
    FIELD(TEXT, infra_retries),
    FIELD(STRV, env),
    FIELD(STRV, secrets),
    FIELD(STRMAP, secret_files),
    FIELD(TEXT, name),
    FIELD(TEXT, artifact_name),
    FIELD(BOOL, accept_metrics),
    FIELD(LONG, queue_timeout),
    FIELD(LONG, lease),
    FIELD(TEXT, key),
    FIELD(BOOL, snapshot),
    FIELD(BOOL, no_cache),
    FIELD(BOOL, detach),
    FIELD(BOOL, dry_run),
    FIELD(STRUCT, event, .shape = &event_shape),
    FIELD(STRUCT, origin, .shape = &origin_shape),
    FIELD(TEXT, base_commit),
    FIELD(TEXT, compared_commit),
    FIELD(LONG, rounds),
    FIELD(BOOL, expect_red_green),
    FIELD(BOOL, rerun),
    FIELD(STRV, rerun_jobs),
    FIELD(BOOL, cancels_pull),
    FIELD(BOOL, report),
    FIELD(BOOL, reported_elsewhere),
    FIELD(TEXT, skip_reason),
    FIELD(TEXT, names_hint),
    FIELD(STRV, settings),
};
const struct shape request_shape = SHAPE(request_fields);

/* Applied in this order, so that the same settings give the same plan however they were typed. */
static const struct field setting_fields[] = {
    FIELD_AS("partition", STRMAP, slurm),
    FIELD_AS("account", STRMAP, slurm),
    FIELD_AS("qos", STRMAP, slurm),
    FIELD_AS("time", STRMAP, slurm),
    FIELD_AS("nodes", STRMAP, slurm),
    FIELD_AS("ntasks", STRMAP, slurm),
    FIELD_AS("ntasks-per-node", STRMAP, slurm),
    FIELD_AS("cpus-per-task", STRMAP, slurm),
    FIELD_AS("mem", STRMAP, slurm),
    FIELD_AS("gpus-per-node", STRMAP, slurm),
    FIELD_AS("gres", STRMAP, slurm),
    FIELD_AS("constraint", STRMAP, slurm),
    FIELD(STRV, sbatch),
    FIELD(TEXT, file),
    FIELD(TEXT, target),
    FIELD(TEXT, mode),
    FIELD(TEXT, name),
    FIELD_AS("module", STRV, modules),
    FIELD(TEXT, container),
    FIELD(STRV, env),
    FIELD_AS("secret", STRV, secrets),
    FIELD_AS("artifact", STRV, artifacts),
    FIELD_AS("artifact-name", TEXT, artifact_name),
    FIELD(STRV, junit),
    FIELD_AS("min-tests", TEXT, min_tests),
    FIELD_AS("infra-retries", TEXT, infra_retries),
    FIELD_AS("queue-timeout", LONG, queue_timeout),
    FIELD_AS("accept-metrics", BOOL, accept_metrics),
    FIELD_AS("no-cache", BOOL, no_cache),
};
#undef SHAPE_OF

void request_init(struct request *request)
{
    shape_init(&request_shape, request);
}

void request_clear(struct request *request)
{
    shape_clear(&request_shape, request);
}

/* NULL if the setting is another's. */
static const char *value_for(const struct field *field, const char *setting)
{
    if (!text_starts(setting, "--") || !text_starts(setting + 2, field->key))
        return NULL;
    const char *rest = setting + 2 + strlen(field->key);
    if (*rest == '=')
        return rest + 1;
    return *rest ? NULL : rest;
}

static int set_field(struct request *request, const struct field *field, const char *value,
                     struct error *err)
{
    void *member = (char *)request + field->offset;

    if (field->kind == FIELD_LONG)
        return duration_parse(value, member, err);
    if (field->kind == FIELD_STRMAP)
        strmap_set(member, field->key, value);
    else if (field->kind == FIELD_STRV)
        strv_push(member, value);
    else if (field->kind == FIELD_BOOL)
        *(bool *)member = true;
    else
        replace(member, xstrdup(value));
    return 0;
}

int request_apply(struct request *request, const struct strv *settings, struct error *err)
{
    size_t known = 0;

    for (size_t i = 0; i < COUNT_OF(setting_fields); i++) {
        VEC_EACH (setting, settings) {
            const char *value = value_for(&setting_fields[i], *setting);

            if (value && set_field(request, &setting_fields[i], value, err) < 0)
                return -1;
            known += value != NULL;
        }
    }
    if (known != settings->count)
        return fail(err, "an option was saved that this slurm-ci does not know; upgrade it");
    strv_extend(&request->settings, settings);
    return 0;
}

/* The value that NAME=VALUE gives, or else this process's, or NULL. */
static const char *given_value(const char *given, char **name)
{
    const char *equals = strchr(given, '=');

    *name = xstrndup(given, strcspn(given, "="));
    return equals ? equals + 1 : getenv(*name);
}

static int read_env(const char *given, struct strmap *variables, struct error *err)
{
    AUTO_FREE char *name = NULL;
    const char *value = given_value(given, &name);

    if (!text_is_identifier(name))
        return fail_as(err, ERROR_SETUP,
                       "--env: '%s' is not the name of a variable; write NAME or NAME=VALUE", name);
    if (!value)
        return fail_as(err, ERROR_SETUP,
                       "--env: '%s' is not set here; set it, or write --env %s=VALUE", name, name);
    strmap_set(variables, name, value);
    return 0;
}

static int set_secret(struct strmap *variables, const char *name, const char *value,
                      struct error *err)
{
    AUTO(strv) struct strv lines = {0};
    size_t longest = 0;

    if (strlen(value) > SECRET_BYTES_MAX)
        return fail_as(err, ERROR_SETUP, "the secret %s is larger than %d KiB", name,
                       SECRET_BYTES_MAX / 1024);
    strv_split(&lines, value, "\r\n");
    VEC_EACH (line, &lines)
        longest = MAX(longest, strlen(text_trim(*line)));
    if (longest && longest < SECRET_BYTES_MIN)
        return fail_as(err, ERROR_SETUP,
                       "the secret %s is too short to be masked: it needs a line of %d bytes", name,
                       SECRET_BYTES_MIN);
    strmap_set(variables, name, value);
    return 0;
}

static int read_secret(const char *given, bool withheld, struct strmap *variables,
                       struct error *err)
{
    AUTO_FREE char *name = NULL;
    const char *value = given_value(given, &name);

    if (text_is_identifier(name) && (value || withheld))
        return set_secret(variables, name, withheld ? "" : value, err);
    /* After `--secret "$TOKEN"`, the name is the secret. */
    if (!text_is_identifier(name) || strpbrk(name, "abcdefghijklmnopqrstuvwxyz"))
        return fail_as(err, ERROR_SETUP,
                       "--secret takes the name of a variable that is set here, not its value");
    return fail_as(err, ERROR_SETUP, "--secret: '%s' is not set here; export it", name);
}

static int read_secret_file(const struct pair *file, bool withheld, struct strmap *variables,
                            struct error *err)
{
    AUTO(buf) struct buf text = {0};

    if (!withheld && file_read(file->value, SECRET_BYTES_MAX, &text, err) < 0) {
        fail_context(err, "the site file's secret %s", file->key);
        return fail_kind(err, ERROR_SETUP);
    }
    if (strlen(buf_text(&text)) != text.length)
        return fail_as(err, ERROR_SETUP, "the secret %s has a NUL byte, which no variable can hold",
                       file->key);
    while (text.length && strchr("\r\n", text.data[text.length - 1]))
        buf_truncate(&text, text.length - 1);
    return set_secret(variables, file->key, buf_text(&text), err);
}

int request_variables(const struct request *request, struct strmap *variables, struct error *err)
{
    VEC_EACH (given, &request->env)
        if (read_env(*given, variables, err) < 0)
            return -1;
    VEC_EACH (file, &request->secret_files)
        if (read_secret_file(file, request->origin.fork, variables, err) < 0)
            return -1;
    VEC_EACH (given, &request->secrets)
        if (read_secret(*given, request->origin.fork, variables, err) < 0)
            return -1;
    return 0;
}
