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
    bool is_kept;         /* the earlier run's workspace is ours, with all that its jobs made */
    char *why_gone;       /* or NULL */
    struct strmap copies; /* for each that has been looked at: "" if it is ours, else why not */
};

static void place_clear(struct place *place)
{
    free(place->needed);
    free(place->why_gone);
    strmap_clear(&place->copies);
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

static char *describe_change(const struct run *earlier, const struct job *job)
{
    AUTO_FREE char *change = workspace_first_change(earlier, job);

    return change ? xasprintf("'%s' has changed since", change) : NULL;
}

/* Takes a folder of ours over, or returns why not. `status` shows its path, so a person may have
 * mended the sources there. */
static char *take_over(const struct place *place, const struct job *job)
{
    const struct run *earlier = place->earlier;
    char *change = workspace_has_files(earlier, job) ? describe_change(earlier, job) : NULL;

    if (change || workspace_hold(earlier, job, place->run))
        return change;
    return xstrdup("its workspace was removed, or has gone to a shell or a later run");
}

/* Returns whether the user's folder has the earlier run's sources, or there is no result that other
 * sources could spoil. */
static bool look_in_place(struct place *place)
{
    const struct run_spec *spec = &place->earlier->spec;
    AUTO(git_tree) struct git_tree tree = {0};

    place->why_gone = describe_change(place->earlier, &(struct job){0});
    if (!has_whole_commit(&spec->origin))
        return !place->why_gone || (!rerun_count_carried(&place->run->spec.plan) && !spec->site_id);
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
    else
        place->why_gone = take_over(place, &(struct job){0});
    return !place->why_gone;
}

static bool take_copy_over(struct place *place, const struct job *job)
{
    if (!strmap_get(&place->copies, job->workspace)) {
        AUTO_FREE char *why_not = take_over(place, job);

        strmap_set(&place->copies, job->workspace, text_or(why_not, ""));
    }
    return !*strmap_get(&place->copies, job->workspace);
}

static const char *why_files_are_gone(const struct place *place, const struct job *job)
{
    const char *why = job->workspace ? strmap_get(&place->copies, job->workspace) : place->why_gone;

    return text_or(why, "the earlier run has not kept them");
}

/* A new copy of a workspace that has been worked in would differ from the first. */
static bool keeps_files(struct place *place, size_t index)
{
    const struct job *job = &place->run->spec.plan.jobs.items[index];

    if (!job->workspace)
        return place->is_kept;
    return (place->needed[index] || (place->is_kept && !job->carried)) &&
           take_copy_over(place, job);
}

static void run_again_what_is_gone(struct place *place)
{
    struct plan *plan = &place->run->spec.plan;
    AUTO(strv) struct strv names = {0};
    const char *why = NULL;

    for (size_t i = 0; i < plan->jobs.count; i++) {
        struct job *job = &plan->jobs.items[i];

        if (!keeps_files(place, i))
            replace(&place->results[i].workspace, NULL);
        if (place->results[i].workspace || !place->needed[i])
            continue;
        job->carried = false;
        why = why_files_are_gone(place, job);
        if (!strv_has(&names, job->base))
            strv_push(&names, job->base);
    }
    AUTO_FREE char *list = strv_join(&names, ", ");
    if (names.count)
        notify(place->progress,
               "the files of needed jobs are gone (%s), so these run again too: %s", why, list);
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
    while (rerun_add_neighbours(&run->spec.plan, &earlier->result)) {
        rerun_find_needed(&run->spec.plan, place.needed);
        run_again_what_is_gone(&place);
    }
    return 0;
}
