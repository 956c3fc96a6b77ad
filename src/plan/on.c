#include "plan/on.h"

#include <string.h>

#include "base/text.h"
#include "plan/event_glob.h"

#define BRANCH_AND_PATH_FILTERS "branches branches-ignore paths paths-ignore"

static const char events[] =
    "manual push pull_request pull_request_target merge_group schedule workflow_dispatch "
    "issue_comment pull_request_review pull_request_review_comment release create deployment "
    "repository_dispatch workflow_run";

#define SHAPE_OF struct event
static const struct field event_fields[] = {
    FIELD(TEXT, name),        FIELD(TEXT, branch), FIELD(TEXT, tag),
    FIELD(BOOL, paths_known), FIELD(STRV, paths),
};
const struct shape event_shape = SHAPE(event_fields);
#undef SHAPE_OF

void event_clear(struct event *event)
{
    shape_clear(&event_shape, event);
}

/* One of branches, tags and paths, in either of its forms. */
struct filter {
    bool given;
    bool ignore;
    struct yaml_node_span patterns;
};

static const struct yaml_node *ignore_filter(const struct yaml_node *filters, const char *key)
{
    AUTO_FREE char *ignore_key = xasprintf("%s-ignore", key);

    return yaml_node_get(filters, ignore_key);
}

static struct filter filter_of(const struct yaml_node *filters, const char *key)
{
    const struct yaml_node *ignored = ignore_filter(filters, key);
    const struct yaml_node *list = ignored ? ignored : yaml_node_get(filters, key);

    return (struct filter){list && list->kind != NODE_NULL, ignored != NULL, yaml_node_items(list)};
}

static int filter_check(const struct yaml_node *filters, const char *key, struct error *err)
{
    const struct yaml_node *ignored = ignore_filter(filters, key);
    const struct yaml_node *list = yaml_node_get(filters, key);
    struct filter filter = filter_of(filters, key);
    bool positive = false;

    if (list && ignored)
        return yaml_node_fail(ignored, err,
                              "cannot stand beside '%s'; use a pattern with '!' there", key);
    VEC_EACH (pattern, &filter.patterns) {
        if (yaml_node_scalar(pattern, err) < 0)
            return -1;
        if (event_glob_check(pattern->text, err) < 0)
            return yaml_node_locate_error(pattern, err);
        positive |= *pattern->text != '!';
    }
    if (filter.given && !positive)
        return yaml_node_fail(list ? list : ignored, err,
                              "needs a pattern that does not start with '!'");
    return 0;
}

/* The last pattern that matches decides. */
static bool filter_passes(const struct filter *filter, const char *name)
{
    for (size_t i = filter->patterns.count; i--;) {
        const char *pattern = filter->patterns.items[i].text;

        if (event_glob_matches(pattern, name))
            return (*pattern == '!') == filter->ignore;
    }
    return !filter->given || filter->ignore;
}

static int check_filters(const struct yaml_node *filters, struct error *err)
{
    static const char *const keys[] = {"branches", "tags", "paths"};
    bool push = strcmp(filters->key, "push") == 0;
    struct yaml_node_span items = yaml_node_items(filters);

    if (items.count && yaml_node_get(items.items, "cron"))
        return yaml_node_fail(filters, err, "the time belongs in the workflow or the crontab");
    if (yaml_node_map(filters,
                      push ? BRANCH_AND_PATH_FILTERS " tags tags-ignore" : BRANCH_AND_PATH_FILTERS,
                      err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        if (filter_check(filters, keys[i], err) < 0)
            return -1;
    return 0;
}

int on_check(const struct yaml_node *on, struct error *err)
{
    struct yaml_node_span names = yaml_node_items(on);
    long index;

    if (!on || on->kind == NODE_NULL)
        return 0;
    if (!names.count || (on->kind == NODE_MAP && !on->children.count))
        return yaml_node_fail(on, err, "name an event, or 'manual'");
    if (on->kind != NODE_MAP) {
        VEC_EACH (name, &names)
            if (yaml_node_scalar(name, err) < 0 || yaml_node_choice(name, events, &index, err) < 0)
                return -1;
        return 0;
    }
    if (yaml_node_map(on, events, err) < 0)
        return -1;
    VEC_EACH (filters, &on->children)
        if (check_filters(filters, err) < 0)
            return -1;
    return 0;
}

static const struct yaml_node *find_event(const struct yaml_node *on, const char *name)
{
    struct yaml_node_span names = yaml_node_items(on);

    VEC_EACH (item, &names)
        if (text_same(item->text, name))
            return item;
    return yaml_node_get(on, name);
}

static bool passes(const struct yaml_node *filters, const struct event *event)
{
    struct filter branches = filter_of(filters, "branches");
    struct filter tags = filter_of(filters, "tags");
    struct filter paths = filter_of(filters, "paths");

    /* A filter on one kind of ref shuts out the other kind, and paths do not count for a tag. */
    if (event->tag)
        return tags.given ? filter_passes(&tags, event->tag) : !branches.given;
    if (event->branch && (branches.given ? !filter_passes(&branches, event->branch) : tags.given))
        return false;
    if (!paths.given || !event->paths_known)
        return true;
    VEC_EACH (path, &event->paths)
        if (filter_passes(&paths, *path))
            return true;
    return false;
}

bool on_applies(const struct yaml_node *on, const struct event *event)
{
    if (yaml_node_is_empty(on))
        return true;
    if (!event || !event->name)
        return on->children.count > 1 || !find_event(on, "manual");
    const struct yaml_node *filters = find_event(on, event->name);
    /* These test a pull request too, and are how one from a fork gets its run. */
    if (!filters && (strcmp(event->name, "pull_request_target") == 0 ||
                     strcmp(event->name, "issue_comment") == 0))
        filters = find_event(on, "pull_request");
    return filters && passes(filters, event);
}
