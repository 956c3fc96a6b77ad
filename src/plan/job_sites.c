#include "plan/job_sites.h"

#include "base/text.h"
#include "plan/names.h"
#include "plan/needs.h"

int job_sites_check(const struct yaml_node *sites, struct error *err)
{
    AUTO(strv) struct strv names = {0};

    if (!sites || sites->kind == NODE_NULL)
        return 0;
    if (yaml_node_list(sites, &names, err) < 0)
        return -1;
    if (!names.count)
        return yaml_node_fail(sites, err, "name a site, or leave 'sites' out to run on all");
    VEC_EACH (name, &names)
        if (name_check(*name, err) < 0)
            return yaml_node_locate_error(sites, err);
    return 0;
}

static bool is_wanted(const struct group *group)
{
    return group->chosen || group->picked.count;
}

void job_sites_apply(struct job_file *file, const char *site, const struct notifier *notifier)
{
    AUTO(strv) struct strv left_out = {0};

    VEC_EACH (group, &file->groups) {
        AUTO(strv) struct strv sites = {0};

        yaml_node_list(stack_get(&group->stack, "sites"), &sites, NULL);
        group->elsewhere = sites.count && !(site && strv_has(&sites, site));
        if (!group->elsewhere || !is_wanted(group))
            continue;
        strv_push(&left_out, group->name);
        group->chosen = false;
        strv_clear(&group->picked);
    }
    AUTO_FREE char *all = strv_join(&left_out, ", ");
    AUTO_FREE char *names = text_line(all, 200);
    if (left_out.count && site)
        notify(notifier, "left out by 'sites', as this site is '%s': %s", site, names);
    else if (left_out.count)
        notify(notifier, "left out by 'sites', as the site file has no 'name': %s", names);
}

/* The variant of its own name is the one whose files it needs; else any will do. */
static bool need_is_met(const struct need *need, const char *variant)
{
    const struct group *same = need_variant(need, variant);

    VEC_EACH (other, need)
        if (!other->elsewhere && (!same || other == same))
            return true;
    return false;
}

/* Patterns find what this site has, but they must find something. */
static const struct need *unmet_need(const struct group *group)
{
    const struct need *unmatched = NULL;
    bool matched = false;

    VEC_EACH (need, &group->needs) {
        bool met = need_is_met(need, group->variant);

        if (need_is_named(need) && !met)
            return need;
        if (!need_is_named(need) && met)
            matched = true;
        else if (!met && !unmatched)
            unmatched = need;
    }
    return matched ? NULL : unmatched;
}

int job_sites_check_needs(const struct job_file *file, struct error *err)
{
    VEC_EACH (group, &file->groups) {
        const struct need *need = is_wanted(group) ? unmet_need(group) : NULL;

        if (need)
            return yaml_node_fail(need->node, err,
                                  "'%s' needs '%s', whose 'sites' leaves it out here; give both "
                                  "the same 'sites'",
                                  group->name, need->items->base);
    }
    return 0;
}
