#include "plan/layer.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "plan/amounts.h"
#include "plan/cache.h"
#include "plan/exports.h"
#include "plan/gpu_spelling.h"
#include "plan/infrastructure.h"
#include "plan/job_sites.h"
#include "plan/mount.h"
#include "plan/names.h"
#include "plan/on.h"
#include "plan/options.h"
#include "plan/steps.h"

enum {
    RETRIES_MAX = 100
};

#define SHARED_KEYS                                                                                \
    "slurm modules env setup container mounts infra-retries preempt-retries infrastructure "       \
    "prepare-timeout export queue-timeout "
#define TARGET_KEYS SHARED_KEYS "gpu-type gpu-option node-gpus slurm-by-gpus "
#define VARIANT_KEYS                                                                               \
    SHARED_KEYS "target steps on sites prepare artifacts needs shards allow-failure always "       \
                "retries cache "
#define MODE_KEYS VARIANT_KEYS "variants max-parallel "

static const char *const layer_keys[LAYER_COUNT] = {
    [LAYER_DEFAULTS] = TARGET_KEYS "target", [LAYER_TARGET] = TARGET_KEYS,
    [LAYER_JOB] = MODE_KEYS "modes",         [LAYER_MODE] = MODE_KEYS,
    [LAYER_VARIANT] = VARIANT_KEYS,          [LAYER_FILE_DEFAULTS] = MODE_KEYS,
};

static int apply_options(const struct yaml_node *map, struct strmap *options, struct error *err)
{
    AUTO(strmap) struct strmap layer = {0};

    if (!map)
        return 0;
    if (map->kind == NODE_NULL)
        strmap_clear(options);
    if (options_from_node(&layer, map, err) < 0)
        return -1;
    options_overlay(options, &layer);
    return 0;
}

/* Reads 4, 1-4 or 5+. */
static bool gpu_range(const char *text, long *fewest, long *most)
{
    size_t length = strcspn(text, "-+");
    AUTO_FREE char *first = xstrndup(text, length);

    *fewest = amount_parse(first);
    *most = !text[length]                     ? *fewest
            : strcmp(text + length, "+") == 0 ? AMOUNT_MAX
            : text[length] == '-'             ? amount_parse(text + length + 1)
                                              : UNKNOWN;
    return *fewest != UNKNOWN && *most >= *fewest;
}

static int apply_by_gpus(const struct yaml_node *map, struct job *job, long gpus, struct error *err)
{
    if (!map)
        return 0;
    if (yaml_node_map(map, NULL, err) < 0)
        return -1;
    VEC_EACH (entry, &map->children) {
        AUTO(strmap) struct strmap layer = {0};
        long fewest;
        long most;

        if (!gpu_range(entry->key, &fewest, &most))
            return yaml_node_fail(entry, err, "expected a number of GPUs, as in 4, 1-4 or 5+");
        if (options_from_node(&layer, entry, err) < 0)
            return -1;
        if (gpus >= fewest && gpus <= most)
            options_overlay(&job->slurm, &layer);
    }
    return 0;
}

/* "gcc cuda" is two modules, as it is for `module load`. */
static int apply_modules(const struct yaml_node *list, struct strv *modules, struct error *err)
{
    AUTO(strv) struct strv given = {0};

    if (yaml_node_list(list, &given, err) < 0)
        return -1;
    if (list)
        strv_clear(modules);
    VEC_EACH (text, &given)
        strv_split(modules, *text, " \t\n");
    return 0;
}

int layer_apply_options(const struct yaml_node *map, struct job *job, long gpus, struct error *err)
{
    if (apply_options(yaml_node_get(map, "slurm"), &job->slurm, err) < 0 ||
        node_gpus_read(yaml_node_get(map, "node-gpus"), job, err) < 0)
        return -1;
    return apply_by_gpus(yaml_node_get(map, "slurm-by-gpus"), job, gpus, err);
}

/* The keys that say when the job runs, and what follows from its end. */
static int apply_course(const struct yaml_node *map, struct job *job, struct error *err)
{
    const struct yaml_node *retries = yaml_node_get(map, "retries");
    const struct yaml_node *queue_timeout = yaml_node_get(map, "queue-timeout");

    if (yaml_node_bool(yaml_node_get(map, "always"), &job->always, err) < 0 ||
        yaml_node_count(yaml_node_get(map, "max-parallel"), 1, &job->max_parallel, err) < 0 ||
        yaml_node_duration(queue_timeout, &job->queue_timeout, err) < 0 ||
        yaml_node_bool(yaml_node_get(map, "allow-failure"), &job->allow_failure, err) < 0 ||
        infrastructure_read(yaml_node_get(map, "infrastructure"), &job->infrastructure, err) < 0 ||
        yaml_node_count(yaml_node_get(map, "preempt-retries"), 0, &job->preempt_retries, err) < 0 ||
        yaml_node_count(yaml_node_get(map, "infra-retries"), 0, &job->infra_retries, err) < 0 ||
        yaml_node_count(retries, 0, &job->retries, err) < 0)
        return -1;
    if (retries && job->retries > RETRIES_MAX)
        return yaml_node_fail(retries, err, "a job has at most %d", RETRIES_MAX);
    if (queue_timeout && job->queue_timeout == 0)
        return yaml_node_fail(queue_timeout, err, "must be longer than 0s; null means no limit");
    return 0;
}

int layer_apply(const struct yaml_node *map, struct job *job, long gpus, struct error *err)
{
    if (layer_apply_options(map, job, gpus, err) < 0 ||
        apply_modules(yaml_node_get(map, "modules"), &job->modules, err) < 0 ||
        env_read(yaml_node_get(map, "env"), &job->env, err) < 0 ||
        yaml_node_text(yaml_node_get(map, "setup"), &job->setup, err) < 0 ||
        yaml_node_text(yaml_node_get(map, "prepare"), &job->prepare, err) < 0 ||
        yaml_node_duration(yaml_node_get(map, "prepare-timeout"), &job->prepare_timeout, err) < 0 ||
        yaml_node_text(yaml_node_get(map, "container"), &job->container, err) < 0 ||
        mounts_read(yaml_node_get(map, "mounts"), &job->mounts, err) < 0 ||
        steps_read(yaml_node_get(map, "steps"), job, err) < 0 ||
        cache_read(yaml_node_get(map, "cache"), &job->cache, err) < 0 ||
        yaml_node_list(yaml_node_get(map, "artifacts"), &job->artifacts, err) < 0 ||
        exports_apply(map, &job->exports, err) < 0)
        return -1;
    return apply_course(map, job, err);
}

int shards_read(const struct yaml_node *shards, struct strv *names, struct error *err)
{
    long count = 0;

    if (!shards || shards->kind == NODE_NULL)
        return 0;
    if (shards->kind == NODE_TEXT && !isalpha((unsigned char)*shards->text)) {
        if (yaml_node_count(shards, 1, &count, err) < 0)
            return -1;
    } else if (yaml_node_list(shards, names, err) < 0) {
        return -1;
    }
    if (count > RUN_JOBS_MAX || names->count > RUN_JOBS_MAX || (!count && !names->count))
        return yaml_node_fail(shards, err, "a job has from 1 to %d shards", RUN_JOBS_MAX);
    VEC_EACH (name, names)
        if (name_check(*name, err) < 0)
            return yaml_node_locate_error(shards, err);
    if (names_distinct(names, err) < 0)
        return yaml_node_locate_error(shards, err);
    for (long i = 0; i < count; i++)
        strv_pushf(names, "%ld", i);
    return 0;
}

static int check_name(const struct yaml_node *node, struct error *err)
{
    AUTO_FREE char *name = NULL;

    if (yaml_node_text(node, &name, err) < 0)
        return -1;
    return name && name_check(name, err) < 0 ? yaml_node_locate_error(node, err) : 0;
}

int layers_check(const struct yaml_node *map, enum layer layer, struct error *err)
{
    AUTO(strv) struct strv names = {0};

    if (!map)
        return 0;
    if (yaml_node_map(map, NULL, err) < 0)
        return -1;
    VEC_EACH (entry, &map->children) {
        if (name_check(entry->key, err) < 0)
            return fail_context(err, "line %ld", entry->line);
        if (layer_check(entry, layer, err) < 0)
            return -1;
    }
    yaml_node_keys(map, &names);
    return names_distinct(&names, err) < 0 ? yaml_node_locate_error(map, err) : 0;
}

int layer_check(const struct yaml_node *map, enum layer layer, struct error *err)
{
    AUTO(job) struct job job = {0};
    AUTO(strv) struct strv shards = {0};
    long choice;

    if (yaml_node_map(map, layer_keys[layer], err) < 0 ||
        layer_apply(map, &job, UNKNOWN, err) < 0 ||
        check_name(yaml_node_get(map, "target"), err) < 0 ||
        check_name(yaml_node_get(map, "gpu-type"), err) < 0 ||
        yaml_node_choice(yaml_node_get(map, "gpu-option"), "gres gpus-per-node none", &choice,
                         err) < 0 ||
        shards_read(yaml_node_get(map, "shards"), &shards, err) < 0 ||
        yaml_node_list(yaml_node_get(map, "needs"), &job.needs, err) < 0 ||
        job_sites_check(yaml_node_get(map, "sites"), err) < 0 ||
        on_check(yaml_node_get(map, "on"), err) < 0 ||
        layers_check(yaml_node_get(map, "variants"), LAYER_VARIANT, err) < 0)
        return -1;
    return layers_check(yaml_node_get(map, "modes"), LAYER_MODE, err);
}

const struct yaml_node *stack_get(const struct stack *stack, const char *key)
{
    for (size_t i = LAYER_COUNT; i--;) {
        const struct yaml_node *node = yaml_node_get(stack->layers[i], key);

        if (node)
            return node->kind == NODE_NULL ? NULL : node;
    }
    return NULL;
}

const char *stack_text(const struct stack *stack, const char *key)
{
    const struct yaml_node *node = stack_get(stack, key);

    return node ? node->text : NULL;
}
