#include "plan/job_sites.h"

#include "base/text.h"
#include "plan/names.h"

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
static bool need_is_met(const struct job_file *file, const struct group *group, const char *base)
{
    bool any = false;

    VEC_EACH (other, &file->groups) {
        if (!text_same(other->base, base))
            continue;
        if (group->variant && text_same(other->variant, group->variant))
            return !other->elsewhere;
        any |= !other->elsewhere;
    }
    return any;
}

int job_sites_check_needs(const struct job_file *file, struct error *err)
{
    bool any_elsewhere = false;

    VEC_EACH (group, &file->groups)
        any_elsewhere |= group->elsewhere;
    VEC_EACH (group, &file->groups) {
        struct yaml_node_span needs = yaml_node_items(stack_get(&group->stack, "needs"));

        VEC_EACH (need, &needs)
            if (any_elsewhere && is_wanted(group) && !need_is_met(file, group, need->text))
                return yaml_node_fail(need, err,
                                      "'%s' needs '%s', whose 'sites' leaves it out here; give "
                                      "both the same 'sites'",
                                      group->name, need->text);
    }
    return 0;
}
