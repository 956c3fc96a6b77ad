#include "plan/on.h"

#include <string.h>
#include <strings.h>

#include "base/text.h"
#include "plan/event_glob.h"

#define BRANCH_AND_PATH_FILTERS "branches branches-ignore paths paths-ignore"

static const char events[] =
    "manual push pull_request pull_request_target merge_group schedule workflow_dispatch "
    "issue_comment pull_request_review pull_request_review_comment release create deployment "
    "repository_dispatch workflow_run";

/* The rest of GitHub's syntax of `on`, which people copy from their workflow. */
static const char workflow_events[] =
    "branch_protection_rule check_run check_suite delete deployment_status discussion "
    "discussion_comment fork gollum image_version issues label milestone page_build project "
    "project_card project_column public pull_request_comment registry_package status watch";
static const char workflow_keys[] = "types inputs outputs secrets workflows names versions";

#define SHAPE_OF struct event
static const struct field event_fields[] = {
    FIELD(TEXT, name),         FIELD(TEXT, branch), FIELD(TEXT, tag),
    FIELD(BOOL, paths_known),  FIELD(STRV, paths),  FIELD(BOOL, draft),
    FIELD(BOOL, labels_known), FIELD(STRV, labels), FIELD(BOOL, labels_unwatched),
    FIELD(BOOL, pull_follows),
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

static bool is_among(const char *word, const char *words)
{
    AUTO(strv) struct strv list = {0};

    strv_split(&list, words, " ");
    return strv_has(&list, word);
}

static bool is_of_pull_request(const char *event)
{
    return text_starts(event, "pull_request") || text_same(event, "issue_comment");
}

static int refuse_workflow_event(const struct yaml_node *node, const char *name, struct error *err)
{
    if (text_same(name, "workflow_call"))
        return yaml_node_fail(node, err,
                              "workflow_call belongs in the workflow; a called workflow has its "
                              "caller's event, so name that here");
    if (is_among(name, workflow_events))
        return yaml_node_fail(node, err,
                              "the event %s belongs in the workflow; a job runs for it if it has "
                              "no 'on', or if the workflow names the job",
                              name);
    return 0;
}

static int refuse_workflow_keys(const struct yaml_node *filters, struct error *err)
{
    struct yaml_node_span items = yaml_node_items(filters);

    VEC_EACH (item, &items)
        if (yaml_node_get(item, "cron") || yaml_node_get(item, "timezone"))
            return yaml_node_fail(filters, err, "the time belongs in the workflow or the crontab");
    if (filters->kind != NODE_MAP)
        return 0;
    VEC_EACH (child, &filters->children)
        if (is_among(child->key, workflow_keys))
            return yaml_node_fail(
                child, err, "belongs in the workflow's own 'on', so leave it out here%s",
                text_starts(filters->key, "pull_request") ? "; a job has 'drafts' and 'labels'"
                                                          : "");
    return 0;
}

static const char *filter_keys(const char *event)
{
    if (text_same(event, "push"))
        return BRANCH_AND_PATH_FILTERS " tags tags-ignore";
    return is_of_pull_request(event) ? BRANCH_AND_PATH_FILTERS " drafts labels"
                                     : BRANCH_AND_PATH_FILTERS;
}

static int check_drafts_and_labels(const struct yaml_node *filters, struct error *err)
{
    const struct yaml_node *labels = yaml_node_get(filters, "labels");
    struct yaml_node_span names = yaml_node_items(labels);
    bool drafts;

    if (labels && labels->kind != NODE_NULL && !names.count)
        return yaml_node_fail(labels, err, "name a label, or leave this out");
    VEC_EACH (name, &names)
        if (yaml_node_scalar(name, err) < 0)
            return -1;
    return yaml_node_bool(yaml_node_get(filters, "drafts"), &drafts, err);
}

static int check_filters(const struct yaml_node *filters, struct error *err)
{
    static const char *const keys[] = {"branches", "tags", "paths"};

    if (refuse_workflow_keys(filters, err) < 0 ||
        yaml_node_map(filters, filter_keys(filters->key), err) < 0 ||
        check_drafts_and_labels(filters, err) < 0)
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
            if (yaml_node_scalar(name, err) < 0 ||
                refuse_workflow_event(name, name->text, err) < 0 ||
                yaml_node_choice(name, events, &index, err) < 0)
                return -1;
        return 0;
    }
    VEC_EACH (filters, &on->children)
        if (refuse_workflow_event(filters, filters->key, err) < 0)
            return -1;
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

/* As on GitHub, case does not tell two labels apart. */
static bool labels_pass(const struct yaml_node *filters, const struct event *event)
{
    struct yaml_node_span wanted = yaml_node_items(yaml_node_get(filters, "labels"));

    VEC_EACH (name, &wanted)
        VEC_EACH (label, &event->labels)
            if (strcasecmp(name->text, *label) == 0)
                return true;
    return !wanted.count || !event->labels_known;
}

static bool draft_passes(const struct yaml_node *filters, const struct event *event)
{
    const struct yaml_node *drafts = yaml_node_get(filters, "drafts");

    return !event->draft || yaml_node_is_empty(drafts) || yaml_node_truth(drafts) == 1;
}

static bool passes(const struct yaml_node *filters, const struct event *event)
{
    struct filter branches = filter_of(filters, "branches");
    struct filter tags = filter_of(filters, "tags");
    struct filter paths = filter_of(filters, "paths");

    if (!draft_passes(filters, event) || !labels_pass(filters, event))
        return false;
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

const char *on_awaits(const struct yaml_node *on, const struct event *event)
{
    if (!event || !(event->draft || event->labels_unwatched) || on_applies(on, event))
        return NULL;
    struct event later = *event;
    later.draft = false;
    if (on_applies(on, &later))
        return "Not tested while the pull request is a draft";
    later.labels_known = false;
    if (event->labels_unwatched && on_applies(on, &later))
        return "A label would start no test: add 'labeled' to the workflow's types of pull_request";
    return NULL;
}

bool on_gains(const struct yaml_node *on, const struct event *before, const struct event *now)
{
    if (on_applies(on, now))
        return !on_applies(on, before);
    return on_awaits(on, now) && !on_awaits(on, before);
}
