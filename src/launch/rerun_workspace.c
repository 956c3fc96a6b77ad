/* Builds remember their own paths, so a rerun that needs a carried job's files works where they
 * are: in the earlier run's workspace. That is right only while nothing else has touched it, since
 * the carried results and the new ones must be of the same sources. Otherwise the commit is checked
 * out again, and the needed jobs run again too. */
#include "launch/rerun_workspace.h"

#include "base/dir.h"
#include "base/text.h"
#include "git/commits.h"
#include "git/tree.h"
#include "launch/checkout.h"
#include "launch/rerun_jobs.h"
#include "store/workspace.h"
#include "store/workspace_changes.h"

struct place {
    struct run *run;
    const struct run *earlier;
    struct job_result *results; /* the earlier ones; without a workspace, a job has left no files */
    const struct notifier *progress;
    bool *needed;
    bool is_kept;   /* the earlier run's workspace is ours, with all that its jobs made */
    char *why_gone; /* or NULL */
};

static void place_clear(struct place *place)
{
    free(place->needed);
    free(place->why_gone);
}

static bool has_whole_commit(const struct origin *origin)
{
    return origin->commit && !origin->uncommitted;
}

/* A commit's id stands for its content, so any repository that has it will do. */
static char *find_repository(const struct run *earlier)
{
    AUTO_FREE char *mirrors = store_path(&earlier->store, STORE_MIRRORS);
    AUTO(strv) struct strv names = {0};
    AUTO(strv) struct strv folders = {0};

    dir_list(mirrors, &names, NULL);
    VEC_EACH (name, &names)
        strv_push_owned(&folders, path_join(mirrors, *name));
    strv_push_all(&folders, earlier->spec.workspace, ".", NULL);
    VEC_EACH (folder, &folders)
        if (git_has_commit(*folder, earlier->spec.origin.commit))
            return xstrdup(*folder);
    return NULL;
}

static int check_out(struct place *place, const struct context *context, struct error *err)
{
    const struct origin *origin = &place->earlier->spec.origin;
    AUTO_FREE char *repository = has_whole_commit(origin) ? find_repository(place->earlier) : NULL;
    AUTO_FREE char *top = run_path(place->run, RUN_WORKSPACE);

    if (!repository)
        return fail_as(err, ERROR_INPUT, "%s, and %s; start a new run: %s",
                       text_or(place->why_gone, "its workspace cannot be used"),
                       has_whole_commit(origin) ? "no repository here has its commit"
                                                : "its files were not those of a commit",
                       text_or(origin->command, "slurm-ci submit"));
    place->run->spec.workspace =
        origin->subfolder ? path_join(top, origin->subfolder) : xstrdup(top);
    if (launch_check_out(context, origin, repository, origin->commit, top, CHECKOUT_FILES, err) < 0)
        return -1;
    if (!place->earlier->spec.plan.git_history)
        return 0;
    return launch_check_out(context, origin, repository, origin->commit, top, CHECKOUT_HISTORY,
                            err);
}

static void use_earlier(struct place *place)
{
    AUTO_FREE char *unused = run_path(place->run, RUN_WORKSPACE);

    dir_remove(unused, NULL);
    replace(&place->run->spec.workspace, xstrdup(place->earlier->spec.workspace));
    place->is_kept = !place->why_gone;
}

/* Returns whether the user's folder has the earlier run's sources, or there is no result that other
 * sources could spoil. */
static bool look_in_place(struct place *place)
{
    const struct run_spec *spec = &place->earlier->spec;
    AUTO_FREE char *change = workspace_first_change(place->earlier);
    AUTO(git_tree) struct git_tree tree = {0};

    if (change)
        place->why_gone =
            xasprintf("'%s%s%s' has changed since", spec->workspace,
                      text_same(change, ".") ? "" : "/", text_same(change, ".") ? "" : change);
    if (!has_whole_commit(&spec->origin))
        return !change || (!rerun_count_carried(&place->run->spec.plan) && !spec->site_id);
    git_describe(&tree, spec->workspace);
    if (tree.clean && text_same(tree.commit, spec->origin.commit))
        return true;
    replace(&place->why_gone, xasprintf("'%s' is no longer at commit %s", spec->workspace,
                                        git_short_id(spec->origin.commit).text));
    notify(place->progress,
           "%s, which is checked out anew; to test what is there now, use 'slurm-ci submit'",
           place->why_gone);
    return false;
}

static bool is_any_needed(const struct place *place)
{
    for (size_t i = 0; i < place->run->spec.plan.jobs.count; i++)
        if (place->needed[i])
            return true;
    return false;
}

/* Whether the earlier run's workspace can be used, and is better than a fresh one. That lacks what
 * a failed job has left lying about, but also all that was in a user's folder beside the commit. */
static bool prefers_earlier(struct place *place)
{
    const struct run *earlier = place->earlier;
    const char *trigger = earlier->spec.origin.trigger;
    bool fresh_is_same =
        place->run->spec.workspace || text_same(trigger, "poll") || text_same(trigger, "nightly");

    if (workspace_is_in_place(earlier) && text_same(trigger, "workflow"))
        place->why_gone = xstrdup("it worked in the runner's folder");
    else if (workspace_is_in_place(earlier))
        return look_in_place(place);
    else if (fresh_is_same && !is_any_needed(place))
        return false;
    else if (!workspace_hold(earlier, &(struct job){0}, place->run))
        place->why_gone = xstrdup("its workspace is gone, or a shell has been in it");
    return !place->why_gone;
}

/* A new copy of a workspace that has been worked in would differ from the first. */
static bool keeps_files(const struct place *place, size_t index)
{
    const struct job *job = &place->run->spec.plan.jobs.items[index];

    if (!job->workspace)
        return place->is_kept;
    return (place->needed[index] || (place->is_kept && !job->carried)) &&
           workspace_hold(place->earlier, job, place->run);
}

static void run_again_what_is_gone(const struct place *place)
{
    struct plan *plan = &place->run->spec.plan;
    AUTO(strv) struct strv names = {0};

    for (size_t i = 0; i < plan->jobs.count; i++) {
        struct job *job = &plan->jobs.items[i];

        if (!keeps_files(place, i))
            replace(&place->results[i].workspace, NULL);
        if (place->results[i].workspace || !place->needed[i])
            continue;
        job->carried = false;
        if (!strv_has(&names, job->base))
            strv_push(&names, job->base);
    }
    AUTO_FREE char *list = strv_join(&names, ", ");
    if (names.count)
        notify(
            place->progress, "the files of needed jobs are gone (%s), so these run again too: %s",
            text_or(place->why_gone, "their workspace was removed, or taken by a later run"), list);
}

int rerun_place(struct run *run, struct earlier *earlier, const struct context *context,
                const struct notifier *progress, struct error *err)
{
    AUTO(place) struct place place = {run, &earlier->run, earlier->result.jobs.items, progress};

    place.needed = xcalloc(run->spec.plan.jobs.count, sizeof(*place.needed));
    rerun_find_needed(&run->spec.plan, place.needed);
    if (prefers_earlier(&place))
        use_earlier(&place);
    else if (!run->spec.workspace && check_out(&place, context, err) < 0)
        return -1;
    run_again_what_is_gone(&place);
    return 0;
}
