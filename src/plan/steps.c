#include "plan/steps.h"

#include <math.h>
#include <string.h>

#include "base/text.h"
#include "plan/infrastructure.h"
#include "plan/names.h"
#include "plan/regex_check.h"
#include "plan/variable.h"

enum {
    STEPS_MAX = 100
};

static bool is_reserved_variable(const char *variable)
{
    AUTO(strv) struct strv ours = {0};

    if (!text_starts(variable, "SLURM_CI_"))
        return false;
    strv_split(&ours, "RUN JOB MODE VARIANT SHARD SHARD_NAME SHARDS OUT", " ");
    return strv_has(&ours, variable + strlen("SLURM_CI_"));
}

int env_read(const struct yaml_node *map, struct strmap *env, struct error *err)
{
    if (!map)
        return 0;
    if (yaml_node_map(map, NULL, err) < 0)
        return -1;
    if (map->kind == NODE_NULL)
        strmap_clear(env);
    VEC_EACH (entry, &map->children) {
        if (!text_is_identifier(entry->key))
            return yaml_node_fail(entry, err,
                                  "a variable's name has letters, digits and '_' alone");
        if (is_reserved_variable(entry->key))
            return yaml_node_fail(entry, err, "slurm-ci sets this variable itself");
        if (entry->kind == NODE_LIST || entry->kind == NODE_MAP)
            return yaml_node_scalar(entry, err);
        strmap_set(env, entry->key, entry->text);
    }
    return 0;
}

/* A decimal number, with Fortran's D for E too; else NAN. */
static double literal(const char *text)
{
    AUTO_FREE char *copy = xstrdup(text_or(text, "?"));
    char *exponent = strpbrk(copy, "dD");
    char *end;

    if (exponent)
        *exponent = 'e';
    double value = strtod(copy, &end);
    return *end || copy[strspn(copy, "0123456789+-.eE")] || isinf(value) ? NAN : value;
}

int bound_check(const char *text, bool whole, struct error *err)
{
    const char *dollar = strchr(text, '$');

    if (!dollar && whole && text_count(text) == UNKNOWN)
        return fail(err, "expected a whole number or $NAME, found '%s'", text);
    if (!dollar && isnan(literal(text)))
        return fail(err, "expected a number as in 0.5 or 1e-15, or $NAME, found '%s'", text);
    return variable_check(text, err);
}

bool bound_wants_tests(const char *min_tests)
{
    return min_tests && text_count(min_tests) != 0;
}

static int read_bound(const struct yaml_node *map, const char *key, bool whole, char **bound,
                      struct error *err)
{
    const struct yaml_node *node = yaml_node_get(map, key);

    if (yaml_node_text(node, bound, err) < 0)
        return -1;
    return *bound && bound_check(*bound, whole, err) < 0 ? yaml_node_locate_error(node, err) : 0;
}

static int read_range(const struct yaml_node *map, char **min, char **max, struct error *err)
{
    if (read_bound(map, "min", false, min, err) < 0 || read_bound(map, "max", false, max, err) < 0)
        return -1;
    if (literal(*min) > literal(*max))
        return yaml_node_fail(map, err, "no value can be from %s to %s", *min, *max);
    return 0;
}

static int read_match(const struct yaml_node *map, bool needs_group, char **match,
                      struct error *err)
{
    const struct yaml_node *node = yaml_node_get(map, "match");

    if (yaml_node_text(node, match, err) < 0)
        return -1;
    return *match && regex_check(*match, needs_group, err) < 0 ? yaml_node_locate_error(node, err)
                                                               : 0;
}

static int read_value(const struct yaml_node *map, struct value_check *check, struct error *err)
{
    if (yaml_node_map(map, "match min max count distinct", err) < 0 ||
        read_range(map, &check->min, &check->max, err) < 0 ||
        read_bound(map, "count", true, &check->count, err) < 0 ||
        read_bound(map, "distinct", true, &check->distinct, err) < 0 ||
        read_match(map, check->min || check->max || check->distinct, &check->match, err) < 0)
        return -1;
    return check->match ? 0 : yaml_node_fail(map, err, "'match' is missing");
}

static int read_gpu_used(const struct yaml_node *node, struct step *step, struct error *err)
{
    step->gpu_used = step->all_gpus_used = node && text_same(node->text, "all");
    if (step->all_gpus_used || yaml_node_bool(node, &step->gpu_used, err) == 0)
        return 0;
    return yaml_node_fail(node, err, "expected true, false or all");
}

static int read_expect(const struct yaml_node *map, struct step *step, struct error *err)
{
    struct yaml_node_span values = yaml_node_items(yaml_node_get(map, "values"));

    if (yaml_node_map(map, "min-tests max-skipped values gpu-used", err) < 0 ||
        read_bound(map, "min-tests", true, &step->min_tests, err) < 0 ||
        read_bound(map, "max-skipped", true, &step->max_skipped, err) < 0 ||
        read_gpu_used(yaml_node_get(map, "gpu-used"), step, err) < 0)
        return -1;
    if ((bound_wants_tests(step->min_tests) || step->max_skipped) && !step->junit.count)
        return yaml_node_fail(yaml_node_get(map, step->max_skipped ? "max-skipped" : "min-tests"),
                              err, "tests are counted in JUnit files, and the step has no 'junit'");
    VEC_EACH (value, &values)
        if (read_value(value, shape_push(&value_check_shape, &step->values), err) < 0)
            return -1;
    return 0;
}

static int read_tolerance(const struct yaml_node *node, struct metric *metric, struct error *err)
{
    AUTO_FREE char *text = NULL;

    if (yaml_node_text(node, &text, err) < 0)
        return -1;
    if (!text)
        return 0;
    if (text_ends(text, "%")) {
        text[strlen(text) - 1] = '\0';
        metric->tolerance = literal(text_trim(text)) / 100;
    }
    if (!(metric->tolerance >= 0))
        return yaml_node_fail(node, err, "expected a percentage, as in 10%%, found '%s'",
                              node->text);
    if (metric->better == BETTER_NEITHER)
        return yaml_node_fail(node, err, "needs 'better: higher' or 'better: lower' beside it");
    return 0;
}

static int read_metric(const struct yaml_node *map, struct metric *metric, struct error *err)
{
    long better = UNKNOWN;

    metric->name = xstrdup(map->key);
    if (name_check(map->key, err) < 0)
        return yaml_node_locate_error(map, err);
    if (yaml_node_map(map, "match file benchmark field better tolerance min max", err) < 0 ||
        read_match(map, true, &metric->match, err) < 0 ||
        yaml_node_text(yaml_node_get(map, "file"), &metric->file, err) < 0 ||
        yaml_node_text(yaml_node_get(map, "benchmark"), &metric->benchmark, err) < 0 ||
        yaml_node_text(yaml_node_get(map, "field"), &metric->field, err) < 0 ||
        yaml_node_choice(yaml_node_get(map, "better"), "higher lower", &better, err) < 0 ||
        read_range(map, &metric->min, &metric->max, err) < 0)
        return -1;
    if (better != UNKNOWN)
        metric->better = better == 0 ? BETTER_HIGHER : BETTER_LOWER;
    if (metric->match ? metric->file || metric->benchmark || metric->field
                      : !metric->file || !metric->benchmark)
        return yaml_node_fail(map, err, "a metric has either 'match', or 'file' and 'benchmark'");
    return read_tolerance(yaml_node_get(map, "tolerance"), metric, err);
}

static int read_metrics(const struct yaml_node *map, struct step *step, struct error *err)
{
    if (!map)
        return 0;
    if (yaml_node_map(map, NULL, err) < 0)
        return -1;
    VEC_EACH (entry, &map->children)
        if (read_metric(entry, shape_push(&metric_shape, &step->metrics), err) < 0)
            return -1;
    return 0;
}

static int read_step(const struct yaml_node *map, struct step *step, struct error *err)
{
    long launch = UNKNOWN;

    if (map->kind == NODE_TEXT)
        return yaml_node_text(map, &step->run, err);
    if (yaml_node_map(map, "name run launch timeout always env junit expect metrics infrastructure",
                      err) < 0 ||
        yaml_node_text(yaml_node_get(map, "name"), &step->name, err) < 0 ||
        yaml_node_text(yaml_node_get(map, "run"), &step->run, err) < 0 ||
        yaml_node_choice(yaml_node_get(map, "launch"), "srun", &launch, err) < 0 ||
        yaml_node_duration(yaml_node_get(map, "timeout"), &step->timeout, err) < 0 ||
        yaml_node_bool(yaml_node_get(map, "always"), &step->always, err) < 0 ||
        env_read(yaml_node_get(map, "env"), &step->env, err) < 0 ||
        yaml_node_list(yaml_node_get(map, "junit"), &step->junit, err) < 0 ||
        infrastructure_read(yaml_node_get(map, "infrastructure"), &step->infrastructure, err) < 0 ||
        read_expect(yaml_node_get(map, "expect"), step, err) < 0 ||
        read_metrics(yaml_node_get(map, "metrics"), step, err) < 0)
        return -1;
    step->srun = launch != UNKNOWN;
    if (step->name && step_name_check(step->name, err) < 0)
        return yaml_node_locate_error(yaml_node_get(map, "name"), err);
    if (step->timeout == 0)
        return yaml_node_fail(yaml_node_get(map, "timeout"), err, "must be longer than 0s");
    return step->run ? 0 : yaml_node_fail(map, err, "a step has no 'run'");
}

int steps_read(const struct yaml_node *list, struct job *job, struct error *err)
{
    struct yaml_node_span items = yaml_node_items(list);
    AUTO(strv) struct strv names = {0};
    AUTO(strv) struct strv metrics = {0};

    if (!list)
        return 0;
    if (!items.count || items.count > STEPS_MAX)
        return yaml_node_fail(list, err, "a job has from 1 to %d steps", STEPS_MAX);
    while (job->steps.count)
        shape_clear(&step_shape, &job->steps.items[--job->steps.count]);
    free(STEAL(job->steps.items));
    VEC_EACH (item, &items) {
        struct step *step = shape_push(&step_shape, &job->steps);

        if (read_step(item, step, err) < 0)
            return -1;
        if (!step->name)
            step->name = items.count > 1 ? xasprintf("step%zu", job->steps.count) : xstrdup("test");
        strv_push(&names, step->name);
        VEC_EACH (metric, &step->metrics)
            strv_push(&metrics, metric->name);
    }
    if (names_distinct(&metrics, err) < 0)
        return fail_context(err, "line %ld: the metrics of these steps", list->line);
    return names_distinct(&names, err) < 0 ? yaml_node_locate_error(list, err) : 0;
}
