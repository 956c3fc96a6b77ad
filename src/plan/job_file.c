#include "plan/job_file.h"

#include <string.h>

#include "base/text.h"
#include "plan/job_sites.h"
#include "plan/names.h"
#include "plan/needs.h"
#include "plan/on.h"
#include "plan/yaml_read.h"

enum {
    MODES_MAX = 32
};

int job_file_parse(struct job_file *file, const char *bytes, size_t length, struct error *err)
{
    AUTO(strv) struct strv modes = {0};

    if (yaml_read(&file->root, bytes, length, err) < 0 ||
        yaml_node_map(&file->root, "jobs defaults fail-fast git-history", err) < 0 ||
        yaml_node_bool(yaml_node_get(&file->root, "git-history"), &file->git_history, err) < 0 ||
        yaml_node_bool(yaml_node_get(&file->root, "fail-fast"), &file->fail_fast, err) < 0 ||
        layer_check(yaml_node_get(&file->root, "defaults"), LAYER_FILE_DEFAULTS, err) < 0)
        return -1;
    const struct yaml_node *jobs = yaml_node_get(&file->root, "jobs");
    if (layers_check(jobs, LAYER_JOB, err) < 0)
        return -1;
    if (!jobs || !jobs->children.count)
        return fail(err, "it has no 'jobs'; 'slurm-ci init' writes a first job file");
    job_file_modes(file, &modes);
    if (modes.count > MODES_MAX)
        return yaml_node_fail(jobs, err, "more than %d modes", MODES_MAX);
    return 0;
}

void job_file_modes(const struct job_file *file, struct strv *modes)
{
    AUTO(strv) struct strv all = {0};

    VEC_EACH (job, &yaml_node_get(&file->root, "jobs")->children)
        yaml_node_keys(yaml_node_get(job, "modes"), &all);
    strv_sort(&all);
    strv_push(modes, DEFAULT_MODE);
    VEC_EACH (mode, &all)
        if (strcmp(*mode, DEFAULT_MODE) != 0 && strcmp(*mode, modes->items[modes->count - 1]) != 0)
            strv_push(modes, *mode);
}

/* *jobs counts the jobs so far. */
static int add_group(struct job_file *file, const struct stack *stack, size_t *jobs,
                     struct error *err)
{
    const struct yaml_node *job = stack->layers[LAYER_JOB];
    const struct yaml_node *variant = stack->layers[LAYER_VARIANT];
    struct group *group = VEC_PUSH(&file->groups);

    group->base = job->key;
    group->variant = variant ? variant->key : NULL;
    group->name = variant ? xasprintf("%s/%s", job->key, variant->key) : xstrdup(job->key);
    group->stack = *stack;
    if (!stack_get(stack, "steps"))
        return yaml_node_fail(variant ? variant : job, err, "the job has no 'steps'");
    if (shards_read(stack_get(stack, "shards"), &group->shards, err) < 0)
        return -1;
    *jobs += group->shards.count ? group->shards.count : 1;
    if (*jobs > RUN_JOBS_MAX)
        return yaml_node_fail(job, err, "more than %d jobs, with variants and shards",
                              RUN_JOBS_MAX);
    return 0;
}

/* Since 'a/b-c' and 'a-b/c' cannot both be, JOB-VARIANT is a unique name for a workspace. */
static int check_names(const struct job_file *file, struct error *err)
{
    AUTO(strv) struct strv names = {0};

    VEC_EACH (group, &file->groups)
        strv_push(&names, group->name);
    return names_distinct(&names, err) < 0
               ? yaml_node_locate_error(yaml_node_get(&file->root, "jobs"), err)
               : 0;
}

int job_file_expand(struct job_file *file, const char *mode, struct error *err)
{
    size_t jobs = 0;

    VEC_EACH (job, &yaml_node_get(&file->root, "jobs")->children) {
        struct stack stack = {0};

        stack.layers[LAYER_FILE_DEFAULTS] = yaml_node_get(&file->root, "defaults");
        stack.layers[LAYER_JOB] = job;
        stack.layers[LAYER_MODE] = yaml_node_get(yaml_node_get(job, "modes"), mode);
        const struct yaml_node *variants = stack_get(&stack, "variants");
        if (!variants || !variants->children.count) {
            if (add_group(file, &stack, &jobs, err) < 0)
                return -1;
            continue;
        }
        VEC_EACH (variant, &variants->children) {
            stack.layers[LAYER_VARIANT] = variant;
            if (add_group(file, &stack, &jobs, err) < 0)
                return -1;
        }
    }
    return check_names(file, err) < 0 ? -1 : needs_resolve(file, err);
}

/* Takes JOB, JOB/VARIANT, and either with /SHARD. */
static int choose_named(struct job_file *file, const char *name, struct error *err)
{
    AUTO(strv) struct strv known = {0};
    bool found = false;

    VEC_EACH (group, &file->groups) {
        size_t length = strlen(group->name);
        bool below = text_starts(name, group->name) && name[length] == '/';

        if (strcmp(name, group->base) == 0 || strcmp(name, group->name) == 0) {
            group->chosen = found = true;
        } else if (below && strv_has(&group->shards, name + length + 1)) {
            strv_push(&group->picked, name + length + 1);
            found = true;
        }
    }
    if (found)
        return 0;
    yaml_node_keys(yaml_node_get(&file->root, "jobs"), &known);
    VEC_EACH (group, &file->groups)
        if (group->variant)
            strv_push(&known, group->name);
    return fail_unknown(err, "job", name, &known);
}

int job_file_choose(struct job_file *file, const struct plan_request *request, const char *site,
                    struct error *err)
{
    VEC_EACH (name, &request->jobs)
        if (choose_named(file, *name, err) < 0)
            return fail_kind(err, name == request->jobs.items ? ERROR_MISSING : ERROR_NO_SUCH_NAME);
    if (!request->jobs.count) {
        const struct yaml_node *last_on = NULL;
        bool applies = true;

        /* The variants of a job mostly share its `on`, and there may be thousands of paths. */
        VEC_EACH (group, &file->groups) {
            const struct yaml_node *on = stack_get(&group->stack, "on");

            if (on != last_on)
                applies = on_applies(on, request->event);
            last_on = on;
            group->chosen = applies || request->every_job;
        }
    }
    job_sites_apply(file, site, &request->notifier);
    needs_choose(file, request->jobs.count > 0, &request->notifier);
    return job_sites_check_needs(file, err);
}

const char *job_file_awaits(const struct job_file *file, const struct event *event)
{
    const struct yaml_node *last_on = NULL;
    const char *why = NULL;

    VEC_EACH (group, &file->groups) {
        const struct yaml_node *on = stack_get(&group->stack, "on");

        if (why || group->chosen || group->elsewhere || on == last_on)
            continue;
        why = on_awaits(on, event);
        last_on = on;
    }
    return why;
}

void job_file_clear(struct job_file *file)
{
    VEC_EACH (group, &file->groups) {
        free(group->name);
        free(group->needs.items);
        free(group->workspace);
        strv_clear(&group->shards);
        strv_clear(&group->picked);
    }
    free(file->groups.items);
    yaml_node_clear(&file->root);
    *file = (struct job_file){0};
}
