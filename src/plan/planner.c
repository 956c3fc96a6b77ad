#include "plan/planner.h"

#include <string.h>

#include "base/file.h"
#include "base/text.h"
#include "plan/exports.h"
#include "plan/gpu_spelling.h"
#include "plan/job_file.h"
#include "plan/names.h"
#include "plan/options.h"
#include "plan/resources.h"
#include "plan/site_layers.h"
#include "plan/site_limits.h"
#include "plan/steps.h"
#include "plan/unexpanded.h"
#include "plan/user_script.h"
#include "plan/yaml_read.h"

enum {
    DEFAULT_INFRA_RETRIES = 1,
    PLAN_BYTES_MAX = 16 << 20,
};

#define COMMAND_JOB "test"

struct planner {
    struct plan *plan;
    const struct plan_request *request;
    const struct site *site;
    struct strmap script_options;
    struct strmap line_options; /* from the command line */
    size_t bytes;
};

static void planner_clear(struct planner *planner)
{
    strmap_clear(&planner->script_options);
    strmap_clear(&planner->line_options);
}

static int read_command_line(struct planner *planner, struct error *err)
{
    const struct plan_request *request = planner->request;
    AUTO(strv) struct strv words = {0};
    size_t at;

    VEC_EACH (option, &request->slurm)
        strv_pushf(&words, "--%s=%s", option->key, option->value);
    strv_extend(&words, &request->sbatch);
    if (options_from_words(&planner->line_options, &words, NULL, &at, err) < 0)
        return -1;
    if (request->mode && name_check(request->mode, err) < 0)
        return fail_context(err, "'--mode'");
    if (request->target && name_check(request->target, err) < 0)
        return fail_context(err, "'--target'");
    if (request->min_tests && bound_check(request->min_tests, true, err) < 0)
        return fail_context(err, "'--min-tests'");
    if (request->container && !*request->container)
        return fail(err, "'--container': the image's name is empty");
    if (request->infra_retries && text_count(request->infra_retries) == UNKNOWN)
        return fail(err, "'--infra-retries': expected a whole number");
    return 0;
}

/* Puts the site's defaults at the bottom of the stack, since they may name it. */
static const char *choose_target(const struct plan_request *request, const struct site *site,
                                 struct stack *stack)
{
    stack->layers[LAYER_DEFAULTS] = yaml_node_get(&site->layers->root, "defaults");
    return text_or(request->target, stack_text(stack, "target"));
}

/* Puts the site's defaults and the job's target at the bottom of the stack. */
static int add_site(const struct planner *planner, struct stack *stack, struct job *job,
                    struct error *err)
{
    const struct site_layers *site = planner->site->layers;
    AUTO(strv) struct strv known = {0};

    job->target = xstrdup(choose_target(planner->request, planner->site, stack));
    if (!job->target)
        return 0;
    stack->layers[LAYER_TARGET] = yaml_node_get(yaml_node_get(&site->root, "targets"), job->target);
    site_targets(planner->site, &known);
    if (stack->layers[LAYER_TARGET] || site->in_sandbox || !known.count)
        return 0;
    fail_unknown(err, "target", job->target, &known);
    if (planner->request->target ||
        stack_get(stack, "target") == yaml_node_get(stack->layers[LAYER_DEFAULTS], "target"))
        fail_kind(err, ERROR_SETUP);
    return fail_context(err, "in '%s'", planner->site->path);
}

/* With UNKNOWN for `gpus`, applies only the options of sbatch, from which the GPUs are counted. */
static int apply_layers(const struct planner *planner, const struct stack *stack, long gpus,
                        struct job *job, struct error *err)
{
    options_overlay(&job->slurm, &planner->request->from_variables);
    for (enum layer layer = 0; layer < LAYER_COUNT; layer++) {
        const struct yaml_node *map = stack->layers[layer];

        if (layer == LAYER_TARGET && job->target && !map)
            strmap_set(&job->slurm, "partition", job->target);
        if ((gpus == UNKNOWN ? layer_apply_options : layer_apply)(map, job, gpus, err) < 0)
            return -1;
    }
    options_overlay(&job->slurm, &planner->script_options);
    options_overlay(&job->slurm, &planner->line_options);
    return 0;
}

static void replace_list(struct strv *list, const struct strv *given)
{
    if (given->count)
        strv_clear(list);
    strv_extend(list, given);
}

/* Where --junit and --min-tests belong: the last step that has `junit`, else the last that is not
 * there to tidy up, else the last. */
static struct step *test_step(const struct job *job)
{
    struct step *best = job->steps.items;

    VEC_EACH (step, &job->steps)
        if (step->junit.count || (!best->junit.count && (!step->always || best->always)))
            best = step;
    return best;
}

static int expect_tests(const struct plan_request *request, struct job *job, struct error *err)
{
    struct step *step = test_step(job);

    replace_list(&step->junit, &request->junit);
    if (bound_wants_tests(request->min_tests) && !step->junit.count)
        return fail_as(err, ERROR_SETUP,
                       "--min-tests counts the tests in JUnit files: give --junit too");
    if (request->min_tests)
        replace(&step->min_tests, xstrdup(request->min_tests));
    return 0;
}

/* Lays all layers over the job. */
static int build(const struct planner *planner, const struct group *group, struct job *job,
                 struct error *err)
{
    const struct plan_request *request = planner->request;
    struct stack stack = group->stack;
    AUTO(job) struct job options_only = {0};

    /* The site's options may depend on the GPUs, which only the upper layers tell. */
    if (add_site(planner, &stack, job, err) < 0 ||
        apply_layers(planner, &stack, UNKNOWN, &options_only, err) < 0 ||
        apply_layers(planner, &stack, job_most_gpus(&options_only), job, err) < 0 ||
        gpu_spelling_apply(job, stack_text(&stack, "gpu-type"), stack_text(&stack, "gpu-option"),
                           err) < 0)
        return -1;
    if (exports_sort(&job->exports, err) < 0)
        return -1;
    VEC_EACH (step, &job->steps)
        strmap_merge(&job->env, &step->batch.variables);
    if (request->container)
        replace(&job->container, xstrdup(request->container));
    replace_list(&job->modules, &request->modules);
    replace_list(&job->artifacts, &request->artifacts);
    if (request->infra_retries)
        job->infra_retries = text_count(request->infra_retries);
    if (job->infra_retries == UNKNOWN)
        job->infra_retries = DEFAULT_INFRA_RETRIES;
    if (!group->only_needed && expect_tests(request, job, err) < 0)
        return -1;
    return limits_apply_to_job(planner->site, job, err);
}

/* A pattern may have found a job that runs at other sites. */
static bool is_in_run(const struct need *need)
{
    VEC_EACH (group, need)
        if (group->chosen)
            return true;
    return false;
}

/* Adds the group's job, or its shards. `job` has at most the step of a command or script. */
static int add_jobs(struct planner *planner, const struct group *group, struct job *job,
                    struct error *err)
{
    job->name = xstrdup(group->name);
    job->group = xstrdup(group->name);
    job->base = xstrdup(group->base);
    job->variant = xstrdup(group->variant);
    job->workspace = xstrdup(group->workspace);
    VEC_EACH (need, &group->needs)
        if (is_in_run(need))
            strv_push(&job->needs, need->items->base);
    if (build(planner, group, job, err) < 0)
        return fail_context(err, "job '%s'", group->name);
    AUTO_FREE char *stored = shape_format(&job_shape, job, SHAPE_PRIVATE);
    planner->bytes += strlen(stored) * (group->shards.count ? group->shards.count : 1);
    if (planner->bytes > PLAN_BYTES_MAX)
        return fail(err,
                    "the jobs of this run hold more than %d MiB; move long steps into scripts, and "
                    "let many jobs need one that needs the rest",
                    PLAN_BYTES_MAX >> 20);
    if (!group->shards.count)
        shape_copy(&job_shape, VEC_PUSH(&planner->plan->jobs), job);
    VEC_EACH (name, &group->shards) {
        if (!group->chosen && !strv_has(&group->picked, *name))
            continue;
        struct job *shard = VEC_PUSH(&planner->plan->jobs);
        shape_copy(&job_shape, shard, job);
        replace(&shard->name, xasprintf("%s/%s", group->name, *name));
        shard->shard = name - group->shards.items;
        shard->shard_name = xstrdup(*name);
        shard->shards = (long)group->shards.count;
    }
    return 0;
}

static int plan_command(struct planner *planner, struct error *err)
{
    const struct plan_request *request = planner->request;
    char name[] = COMMAND_JOB;
    AUTO(buf) struct buf text = {0};
    AUTO(strv) struct strv tasks = {0};
    AUTO(job) struct job job;

    shape_init(&job_shape, &job);
    struct step *step = shape_push(&step_shape, &job.steps);
    step->name = xstrdup(name);
    strv_extend(&step->argv, &request->command);
    if (request->jobs.count)
        return fail(err, "'%s' would name a job of the job file, which a %s replaces",
                    request->jobs.items[0], request->script ? "script" : "command");
    if (request->script) {
        if (file_read(request->script, USER_SCRIPT_BYTES_MAX, &text, err) < 0)
            return -1;
        if (user_script_parse(buf_text(&text), text.length, &job, &planner->script_options, &tasks,
                              &request->notifier, err) < 0)
            return fail_context(err, "cannot read '%s'", request->script);
        if (!step->batch.job_name)
            step->batch.job_name = xstrdup(basename(request->script));
    }
    struct group group = {.base = name, .name = name, .shards = tasks, .chosen = true};
    return add_jobs(planner, &group, &job, err);
}

static int load_file(struct job_file *file, const char *path, struct error *err)
{
    AUTO(buf) struct buf text = {0};

    if (!file_exists(path))
        return fail(err,
                    "there is no job file '%s': write one with 'slurm-ci init', or give a "
                    "command after '--'",
                    path);
    if (file_read(path, DOCUMENT_BYTES_MAX, &text, err) < 0)
        return -1;
    if (job_file_parse(file, buf_text(&text), text.length, err) < 0)
        return fail_context(err, "cannot read '%s'", path);
    return 0;
}

int plan_modes(const char *file, struct strv *modes, struct error *err)
{
    AUTO(job_file) struct job_file loaded = {0};

    if (load_file(&loaded, file, err) < 0)
        return -1;
    job_file_modes(&loaded, modes);
    return 0;
}

bool plan_wants_git_history(const char *file)
{
    AUTO(job_file) struct job_file loaded = {0};
    struct error why;

    return load_file(&loaded, file, &why) == 0 && loaded.git_history;
}

/* A workflow gets an output JOB_STEP_rc for each step. */
static int check_outputs(const struct plan *plan, struct error *err)
{
    AUTO(strv) struct strv names = {0};

    VEC_EACH (job, &plan->jobs)
        VEC_EACH (step, &job->steps)
            strv_pushf(&names, "%s:%s", job->name, step->name);
    return names_distinct(&names, err) < 0 ? fail_context(err, "two steps would share an output")
                                           : 0;
}

static int plan_file(struct planner *planner, struct error *err)
{
    const struct plan_request *request = planner->request;
    const char *mode = planner->plan->mode;
    AUTO(job_file) struct job_file file = {0};
    AUTO(strv) struct strv modes = {0};

    if (load_file(&file, request->file, err) < 0)
        return -1;
    planner->plan->fail_fast = file.fail_fast;
    planner->plan->git_history = file.git_history;
    if (request->every_job) {
        unexpanded_warn(&file.root, request->file, &request->notifier);
        unexpanded_warn(&planner->site->layers->root, planner->site->path, &request->notifier);
    }
    job_file_modes(&file, &modes);
    if (!request->mode_optional && !strv_has(&modes, mode)) {
        fail_unknown(err, "mode", mode, &modes);
        fail_kind(err, ERROR_NO_SUCH_NAME);
        return fail_context(err, "in '%s'", request->file);
    }
    if (job_file_expand(&file, mode, err) < 0)
        return fail_context(err, "cannot read '%s'", request->file);
    if (job_file_choose(&file, request, planner->site->name, err) < 0)
        return fail_context(err, "in '%s'", request->file);
    VEC_EACH (group, &file.groups) {
        AUTO(job) struct job job;

        shape_init(&job_shape, &job);
        if ((group->chosen || group->picked.count) && add_jobs(planner, group, &job, err) < 0)
            return -1;
    }
    return check_outputs(planner->plan, err);
}

int plan_make(struct plan *plan, const struct plan_request *request, const struct site *site,
              struct error *err)
{
    AUTO(planner) struct planner planner = {.plan = plan, .request = request, .site = site};
    bool has_command = request->script || request->command.count;

    plan->mode = xstrdup(text_or(request->mode, DEFAULT_MODE));
    plan->container_runtime = site->layers->container_runtime;
    if (read_command_line(&planner, err) < 0)
        return fail_kind(err, ERROR_SETUP);
    if ((has_command ? plan_command(&planner, err) : plan_file(&planner, err)) < 0)
        return -1;
    return request->every_job ? 0 : limits_check_plan(site, plan, err);
}

static void select_group(struct event_jobs *selection, const char *name, struct stack stack,
                         const struct plan_request *request, const struct site *site)
{
    strmap_set(&selection->jobs, name, text_or(choose_target(request, site, &stack), ""));
}

/* The pull request's base and paths are not known, so it selects all that one could. */
static bool pull_has_more(struct job_file *file, const struct event_jobs *selection,
                          const struct site *site)
{
    struct plan_request of_pull = {.event = &(struct event){.name = "pull_request"}};
    struct error why;

    job_file_choose(file, &of_pull, site->name, &why);
    VEC_EACH (group, &file->groups)
        if (group->chosen && !strmap_get(&selection->jobs, group->name))
            return true;
    return false;
}

void plan_select(struct event_jobs *selection, const struct plan_request *request,
                 const struct site *site)
{
    AUTO(job_file) struct job_file file = {0};
    struct plan_request of_event = {.event = request->event};
    bool has_command = request->script || request->command.count;
    bool has_file = !has_command || file_exists(request->file);
    struct error why;

    if (!request->event ||
        (has_file && (load_file(&file, request->file, &why) < 0 ||
                      job_file_expand(&file, text_or(request->mode, DEFAULT_MODE), &why) < 0 ||
                      job_file_choose(&file, &of_event, site->name, &why) < 0)))
        return;
    selection->known = true;
    selection->awaits = xstrdup(job_file_awaits(&file, request->event));
    selection->on_demand = text_same(request->event->name, "issue_comment") ||
                           text_same(request->event->name, "workflow_dispatch");
    VEC_EACH (group, &file.groups)
        if (group->chosen)
            select_group(selection, group->name, group->stack, request, site);
    if (has_command)
        select_group(selection, COMMAND_JOB, (struct stack){0}, request, site);
    selection->pull_has_more =
        has_file && request->event->pull_follows && pull_has_more(&file, selection, site);
}
