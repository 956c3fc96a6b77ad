#include "plan/unexpanded.h"

#include <string.h>

#include "base/text.h"
#include "plan/variable.h"

enum {
    WARNINGS_MAX = 20,
    QUOTE_MAX = 120
};

static const char *const counterparts[][2] = {
    {"github.sha", "SLURM_CI_COMMIT"},
    {"github.event.pull_request.head.sha", "SLURM_CI_COMMIT"},
    {"github.event.pull_request.base.sha", "SLURM_CI_BASE"},
    {"github.repository", "SLURM_CI_REPOSITORY"},
    {"github.ref_name", "SLURM_CI_BRANCH"},
    {"github.head_ref", "SLURM_CI_BRANCH"},
    {"github.event_name", "SLURM_CI_EVENT"},
    {"github.event.number", "SLURM_CI_PR"},
    {"github.event.pull_request.number", "SLURM_CI_PR"},
    {"github.run_id", "SLURM_CI_RUN"},
    {"github.workspace", "SLURM_SUBMIT_DIR"},
};

static char *advice_for(const char *expression)
{
    const char *dot = strchr(expression, '.');
    const char *name = dot && text_is_identifier(dot + 1) ? dot + 1 : "NAME";

    for (size_t i = 0; i < COUNT_OF(counterparts); i++)
        if (text_same(expression, counterparts[i][0]))
            return xasprintf("write $%s", counterparts[i][1]);
    if (text_starts(expression, "secrets."))
        return xasprintf("give the run --secret %s, and write $%s", name, name);
    if (text_starts(expression, "matrix."))
        return xasprintf("set %s in the 'env' of the job's 'variants', and write $%s", name, name);
    return xasprintf("give the run --env %s, and write $%s", name, name);
}

char *unexpanded_expression(const char *text)
{
    const char *start = strstr(text, "${{");
    const char *end = start ? strstr(start, "}}") : NULL;

    if (!end)
        return NULL;
    AUTO_FREE char *inside = xstrndup(start + 3, (size_t)(end - start - 3));
    AUTO_FREE char *expression = text_inert(text_trim(inside), QUOTE_MAX);
    AUTO_FREE char *advice = advice_for(expression);
    return xasprintf("only a workflow expands ${{ %s }}; %s", expression, advice);
}

/* What a value is to its job. */
enum role {
    ROLE_EXPANDS, /* shell text, a pattern, a bound or a mount */
    ROLE_ENV,
    ROLE_STEP_ENV,
    ROLE_SLURM,
    ROLE_MODULE,
    ROLE_CONTAINER,
};

struct walk {
    const char *path;
    const struct notifier *notifier;
    struct strv said; /* an anchor's text comes once for each use */
};

static void walk_clear(struct walk *walk)
{
    strv_clear(&walk->said);
}

static void warn(struct walk *walk, const struct yaml_node *node, const char *problem)
{
    AUTO_FREE char *text =
        xasprintf("'%s', line %ld: '%s': %s", walk->path, node->line, node->key, problem);

    if (walk->said.count > WARNINGS_MAX || strv_has(&walk->said, text))
        return;
    strv_push(&walk->said, text);
    if (walk->said.count > WARNINGS_MAX)
        notify(walk->notifier, "'%s' has more that will not expand", walk->path);
    else
        notify(walk->notifier, "%s", text);
}

/* The first $NAME or $( in it. $ORIGIN is the linker's, and meant to stay. */
static char *first_use(const char *text)
{
    for (const char *at = text; (at = strchr(at, '$')); at++) {
        const char *name = at + 1 + (at[1] == '{');
        int length = (int)text_identifier_length(name);

        if (at[1] == '(')
            return xstrdup("$(...)");
        if (length && !(length == 6 && text_starts(name, "ORIGIN")))
            return xasprintf("$%.*s", length < QUOTE_MAX ? length : QUOTE_MAX, name);
    }
    return NULL;
}

static char *remedy(const struct yaml_node *node, enum role role)
{
    AUTO_FREE char *value = text_inert(node->text, QUOTE_MAX);

    if (role == ROLE_SLURM)
        return xstrdup("write the value, here or in a target of the site file, or give --sbatch");
    if (role == ROLE_CONTAINER)
        return xstrdup("write the image's name, or give the run --container");
    if (role == ROLE_MODULE)
        return xstrdup("write the module's name, in a variant if it differs, or give --module");
    if (role == ROLE_ENV && variable_check(node->text, NULL) == 0)
        return xasprintf("move it from 'env' to 'export', as in export: {%s: \"%s\"}", node->key,
                         value);
    return xasprintf("write export %s=\"%s\" in %s", node->key, value,
                     role == ROLE_ENV ? "'setup'" : "the step's 'run'");
}

static void walk_values(struct walk *walk, const struct yaml_node *node, enum role role)
{
    VEC_EACH (child, &node->children)
        walk_values(walk, child, role);
    if (!node->text)
        return;
    AUTO_FREE char *problem = unexpanded_expression(node->text);
    AUTO_FREE char *use = role == ROLE_EXPANDS ? NULL : first_use(node->text);

    if (problem && role != ROLE_EXPANDS) {
        AUTO_FREE char *what = role > ROLE_STEP_ENV ? remedy(node, role) : NULL;

        replace(&problem, what ? xasprintf("only a workflow expands ${{ ... }}; %s", what)
                               : xasprintf("%s in %s rather than 'env'", problem,
                                           role == ROLE_ENV ? "'export'" : "'run'"));
    } else if (use) {
        AUTO_FREE char *what = remedy(node, role);

        replace(&problem, xasprintf("%s will not expand here; %s", use, what));
    }
    if (problem)
        warn(walk, node, problem);
}

static enum role role_of(const char *key)
{
    static const char *const keys[] = {[ROLE_ENV] = "env",
                                       [ROLE_SLURM] = "slurm",
                                       [ROLE_MODULE] = "modules",
                                       [ROLE_CONTAINER] = "container"};

    for (enum role role = 0; role < COUNT_OF(keys); role++)
        if (text_same(key, keys[role]))
            return role;
    return text_same(key, "slurm-by-gpus") ? ROLE_SLURM : ROLE_EXPANDS;
}

static void walk_steps(struct walk *walk, const struct yaml_node *list)
{
    struct yaml_node_span steps = yaml_node_items(list);

    VEC_EACH (step, &steps) {
        if (step->text)
            walk_values(walk, step, ROLE_EXPANDS);
        VEC_EACH (entry, &step->children)
            walk_values(walk, entry, text_same(entry->key, "env") ? ROLE_STEP_ENV : ROLE_EXPANDS);
    }
}

static void walk_layers(struct walk *walk, const struct yaml_node *map);

static void walk_layer(struct walk *walk, const struct yaml_node *layer)
{
    VEC_EACH (entry, &layer->children) {
        if (text_same(entry->key, "modes") || text_same(entry->key, "variants"))
            walk_layers(walk, entry);
        else if (text_same(entry->key, "steps"))
            walk_steps(walk, entry);
        else
            walk_values(walk, entry, role_of(entry->key));
    }
}

static void walk_layers(struct walk *walk, const struct yaml_node *map)
{
    VEC_EACH (layer, &map->children)
        walk_layer(walk, layer);
}

void unexpanded_warn(const struct yaml_node *root, const char *path,
                     const struct notifier *notifier)
{
    AUTO(walk) struct walk walk = {path, notifier};

    VEC_EACH (entry, &root->children) {
        if (text_same(entry->key, "defaults"))
            walk_layer(&walk, entry);
        else if (text_same(entry->key, "jobs") || text_same(entry->key, "targets"))
            walk_layers(&walk, entry);
    }
}
