#include "plan/needs.h"

#include <string.h>

#include "base/text.h"

enum {
    NEEDS_MAX = 100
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
    VEC(const char *) path; /* the open vertices */
};

static void graph_build(struct graph *graph, struct job_file *file)
{
    struct vertex *vertex = NULL;

    graph->file = file;
    VEC_EACH (group, &file->groups) {
        if (!vertex || vertex->items->base != group->base) {
            vertex = VEC_PUSH(&graph->vertices);
            vertex->items = group;
        }
        vertex->count++;
    }
}

static void graph_clear(struct graph *graph)
{
    free(graph->vertices.items);
    free(graph->path.items);
}

static struct vertex *find_vertex(const struct graph *graph, const char *base)
{
    VEC_EACH (vertex, &graph->vertices)
        if (strcmp(vertex->items->base, base) == 0)
            return vertex;
    return NULL;
}

static const struct group *find_variant(const struct vertex *vertex, const char *variant)
{
    VEC_EACH (group, vertex)
        if (variant && text_same(group->variant, variant))
            return group;
    return NULL;
}

static struct yaml_node_span needs_of(const struct group *group)
{
    return yaml_node_items(stack_get(&group->stack, "needs"));
}

static int fail_cycle(const struct graph *graph, const struct yaml_node *need, struct error *err)
{
    AUTO(strv) struct strv cycle = {0};

    VEC_EACH (base, &graph->path)
        if (cycle.count || strcmp(*base, need->text) == 0)
            strv_push(&cycle, *base);
    strv_push(&cycle, need->text);
    AUTO_FREE char *text = strv_join(&cycle, " -> ");
    return yaml_node_fail(need, err, "these jobs need each other in a cycle: %s", text);
}

static int fail_no_job(const struct graph *graph, const struct yaml_node *need, struct error *err)
{
    AUTO(strv) struct strv known = {0};

    yaml_node_keys(yaml_node_get(&graph->file->root, "jobs"), &known);
    fail_unknown(err, "job", need->text, &known);
    return yaml_node_locate_error(need, err);
}

static int visit(struct graph *graph, struct vertex *vertex, struct error *err);

/* Visits what the group needs, and then settles its workspace. */
static int visit_group(struct graph *graph, struct group *group, struct error *err)
{
    struct yaml_node_span needs = needs_of(group);
    const struct group *shared = NULL;

    if (needs.count > NEEDS_MAX)
        return yaml_node_fail(needs.items, err, "a job needs at most %d others", NEEDS_MAX);
    VEC_EACH (need, &needs) {
        struct vertex *needed = find_vertex(graph, need->text);

        if (!needed)
            return fail_no_job(graph, need, err);
        if (needed->visit == OPEN)
            return fail_cycle(graph, need, err);
        if (visit(graph, needed, err) < 0)
            return -1;
        const struct group *same_variant = find_variant(needed, group->variant);
        if (same_variant && shared && strcmp(same_variant->workspace, shared->workspace) != 0)
            return yaml_node_fail(
                need, err,
                "'%s' cannot share the files of both '%s' and '%s', which work in "
                "different copies; let one of those need the other",
                group->name, shared->name, same_variant->name);
        shared = same_variant ? same_variant : shared;
    }
    if (shared)
        group->workspace = xstrdup(shared->workspace);
    else if (group->variant)
        group->workspace = xasprintf("%s-%s", group->base, group->variant);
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
    VEC_EACH (vertex, &graph.vertices)
        if (visit(&graph, vertex, err) < 0)
            return -1;
    return 0;
}

static void choose_needs(struct graph *graph, const struct group *group, bool named)
{
    struct yaml_node_span needs = needs_of(group);

    VEC_EACH (need, &needs) {
        struct vertex *needed = find_vertex(graph, need->text);

        if (needed->visit == DONE)
            continue;
        needed->visit = DONE;
        VEC_EACH (other, needed) {
            if (other->elsewhere)
                continue;
            other->only_needed = !named || (!other->chosen && !other->picked.count);
            other->chosen = true;
            choose_needs(graph, other, named);
        }
    }
}

/* The first job with variants whose files the group will not see, or NULL. */
static const char *unshared_need(const struct graph *graph, const struct group *group)
{
    struct yaml_node_span needs = needs_of(group);

    VEC_EACH (need, &needs) {
        const struct vertex *needed = find_vertex(graph, need->text);

        if (needed->items->variant && !find_variant(needed, group->variant))
            return need->text;
    }
    return NULL;
}

void needs_choose(struct job_file *file, bool named, const struct notifier *notifier)
{
    AUTO(graph) struct graph graph = {0};

    graph_build(&graph, file);
    VEC_EACH (group, &file->groups)
        if (group->chosen || group->picked.count)
            choose_needs(&graph, group, named);
    VEC_EACH (group, &file->groups) {
        const char *unshared = unshared_need(&graph, group);

        if (unshared && (group->chosen || group->picked.count))
            notify(notifier,
                   "job '%s' waits for '%s' but does not see its files, which only a variant "
                   "of the same name shares",
                   group->name, unshared);
    }
}
