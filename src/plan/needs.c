#include "plan/needs.h"

#include <fnmatch.h>
#include <string.h>

#include "base/digest.h"
#include "base/keys.h"
#include "base/text.h"

enum {
    PATTERNS_MAX = 2000,      /* in one file, since each is tried on every job */
    WORKSPACE_BYTES_MAX = 160 /* it names a folder */
};

enum visit {
    UNSEEN,
    OPEN,
    DONE
};

/* A job of the file with its groups, which stand together. */
struct vertex {
    struct group *items;
    size_t count;
    enum visit visit;
};

struct graph {
    struct job_file *file;
    VEC(struct vertex) vertices;
    struct keys numbers;    /* of the vertices, by name */
    VEC(const char *) path; /* the open vertices */
    long patterns;
};

static void graph_build(struct graph *graph, struct job_file *file)
{
    graph->file = file;
    VEC_EACH (group, &file->groups) {
        size_t number = (size_t)keys_number(&graph->numbers, &group->base, 1, true);

        if (number == graph->vertices.count)
            VEC_PUSH(&graph->vertices)->items = group;
        graph->vertices.items[number].count++;
    }
}

static void graph_clear(struct graph *graph)
{
    free(graph->vertices.items);
    keys_clear(&graph->numbers);
    free(graph->path.items);
}

static struct vertex *find_vertex(struct graph *graph, const char *base)
{
    long number = keys_number(&graph->numbers, &base, 1, false);

    return number == UNKNOWN ? NULL : &graph->vertices.items[number];
}

const struct group *need_variant(const struct need *need, const char *variant)
{
    VEC_EACH (group, need)
        if (variant && text_same(group->variant, variant))
            return group;
    return NULL;
}

static bool is_pattern(const char *text)
{
    return strpbrk(text, "*?[!");
}

bool need_is_named(const struct need *need)
{
    return !is_pattern(need->node->text);
}

/* `found` has, for each vertex, the entry of `needs` that has chosen it. */
static int match_name(struct graph *graph, const struct yaml_node *entry,
                      const struct yaml_node **found, struct error *err)
{
    const struct vertex *vertex = find_vertex(graph, entry->text);
    AUTO(strv) struct strv known = {0};

    if (vertex) {
        found[vertex - graph->vertices.items] = entry;
        return 0;
    }
    yaml_node_keys(yaml_node_get(&graph->file->root, "jobs"), &known);
    fail_unknown(err, "job", entry->text, &known);
    return yaml_node_locate_error(entry, err);
}

/* It does not find the job `own`, which may be NULL. */
static int match_pattern(struct graph *graph, const char *own, const struct yaml_node *entry,
                         const struct yaml_node **found, struct error *err)
{
    bool undoes = *entry->text == '!';
    bool any = false;

    if (++graph->patterns > PATTERNS_MAX)
        return yaml_node_fail(entry, err, "the jobs have more than %d patterns in all",
                              PATTERNS_MAX);
    for (size_t i = 0; i < graph->vertices.count; i++) {
        const char *base = graph->vertices.items[i].items->base;

        if (base == own || (undoes && !found[i]) || fnmatch(entry->text + undoes, base, 0) != 0)
            continue;
        if (undoes || !found[i])
            found[i] = undoes ? NULL : entry;
        any = true;
    }
    if (any)
        return 0;
    return yaml_node_fail(entry, err, "'%.100s' matches %s%s", entry->text,
                          undoes ? "none of the jobs before it in the list" : "no other job",
                          strchr(entry->text, '/') ? "; it cannot choose variants or shards" : "");
}

static int find_needs(struct graph *graph, struct group *group, const struct yaml_node *list,
                      struct error *err)
{
    struct yaml_node_span entries = yaml_node_items(list);
    /* What `defaults` has every job need does not need itself. */
    bool inherited = list == yaml_node_get(group->stack.layers[LAYER_FILE_DEFAULTS], "needs");
    const char *own = inherited ? NULL : group->base;

    if (!entries.count)
        return 0;
    AUTO_FREE const struct yaml_node **found = xcalloc(graph->vertices.count, sizeof(*found));
    VEC_EACH (entry, &entries)
        if ((is_pattern(entry->text) ? match_pattern(graph, own, entry, found, err)
                                     : match_name(graph, entry, found, err)) < 0)
            return -1;
    VEC_EACH (vertex, &graph->vertices) {
        const struct yaml_node *entry = found[vertex - graph->vertices.items];

        if (entry && !(inherited && vertex->items->base == group->base))
            *VEC_PUSH(&group->needs) = (struct need){vertex->items, vertex->count, entry};
    }
    return group->needs.count || inherited ? 0
                                           : yaml_node_fail(list, err, "its patterns leave no job");
}

/* The variants of a job mostly share its `needs`. */
static int find_all_needs(struct graph *graph, struct error *err)
{
    const struct group *last = NULL;

    VEC_EACH (group, &graph->file->groups) {
        const struct yaml_node *list = stack_get(&group->stack, "needs");

        if (last && last->base == group->base && stack_get(&last->stack, "needs") == list) {
            VEC_EACH (need, &last->needs)
                *VEC_PUSH(&group->needs) = *need;
        } else if (find_needs(graph, group, list, err) < 0) {
            return -1;
        }
        last = group;
    }
    return 0;
}

static int fail_cycle(const struct graph *graph, const struct need *need, struct error *err)
{
    AUTO(strv) struct strv cycle = {0};

    VEC_EACH (base, &graph->path)
        if (cycle.count || *base == need->items->base)
            strv_push(&cycle, *base);
    strv_push(&cycle, need->items->base);
    AUTO_FREE char *text = strv_join(&cycle, " -> ");
    return yaml_node_fail(need->node, err, "these jobs need each other in a cycle: %s", text);
}

static char *own_workspace(const struct group *group)
{
    AUTO_FREE char *name = xasprintf("%s-%s", group->base, group->variant);

    if (strlen(name) <= WORKSPACE_BYTES_MAX)
        return STEAL(name);
    AUTO_FREE char *digest = digest_of(name);
    return xasprintf("%.*s-%.16s", WORKSPACE_BYTES_MAX, name, digest);
}

static int visit(struct graph *graph, struct vertex *vertex, struct error *err);

/* Visits what the group needs, and then settles its workspace. */
static int visit_group(struct graph *graph, struct group *group, struct error *err)
{
    const struct group *shared = NULL;

    VEC_EACH (need, &group->needs) {
        struct vertex *needed = find_vertex(graph, need->items->base);

        if (needed->visit == OPEN)
            return fail_cycle(graph, need, err);
        if (visit(graph, needed, err) < 0)
            return -1;
        const struct group *same_variant = need_variant(need, group->variant);
        if (same_variant && shared && strcmp(same_variant->workspace, shared->workspace) != 0)
            return yaml_node_fail(
                need->node, err,
                "'%s' cannot share the files of both '%s' and '%s', which work in "
                "different copies; let one of those need the other",
                group->name, shared->name, same_variant->name);
        shared = same_variant ? same_variant : shared;
    }
    if (shared)
        group->workspace = xstrdup(shared->workspace);
    else if (group->variant)
        group->workspace = own_workspace(group);
    return 0;
}

static int visit(struct graph *graph, struct vertex *vertex, struct error *err)
{
    if (vertex->visit == DONE)
        return 0;
    vertex->visit = OPEN;
    *VEC_PUSH(&graph->path) = vertex->items->base;
    VEC_EACH (group, vertex)
        if (visit_group(graph, group, err) < 0)
            return -1;
    graph->path.count--;
    vertex->visit = DONE;
    return 0;
}

int needs_resolve(struct job_file *file, struct error *err)
{
    AUTO(graph) struct graph graph = {0};

    graph_build(&graph, file);
    if (find_all_needs(&graph, err) < 0)
        return -1;
    VEC_EACH (vertex, &graph.vertices)
        if (visit(&graph, vertex, err) < 0)
            return -1;
    return 0;
}

/* `seen` marks, for each of the file's groups, whether its job has been added. */
static void choose_needs(const struct job_file *file, const struct group *group, bool named,
                         bool *seen)
{
    VEC_EACH (need, &group->needs) {
        if (seen[need->items - file->groups.items])
            continue;
        seen[need->items - file->groups.items] = true;
        VEC_EACH (other, need) {
            if (other->elsewhere)
                continue;
            other->only_needed = !named || (!other->chosen && !other->picked.count);
            other->chosen = true;
            choose_needs(file, other, named, seen);
        }
    }
}

/* The first job with variants whose files the group will not see, or NULL. */
static const char *unshared_need(const struct group *group)
{
    VEC_EACH (need, &group->needs)
        if (need->items->variant && !need_variant(need, group->variant))
            return need->items->base;
    return NULL;
}

void needs_choose(struct job_file *file, bool named, const struct notifier *notifier)
{
    AUTO_FREE bool *seen = xcalloc(file->groups.count, sizeof(*seen));

    VEC_EACH (group, &file->groups)
        if (group->chosen || group->picked.count)
            choose_needs(file, group, named, seen);
    VEC_EACH (group, &file->groups) {
        const char *unshared = unshared_need(group);

        if (unshared && (group->chosen || group->picked.count))
            notify(notifier,
                   "job '%s' waits for '%s' but does not see its files, which only a variant "
                   "of the same name shares",
                   group->name, unshared);
    }
}
