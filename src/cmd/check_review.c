#include "cmd/check_review.h"

#include <math.h>

#include "base/text.h"
#include "launch/preflight.h"
#include "launch/whole_nodes.h"
#include "plan/option_table.h"
#include "plan/resources.h"
#include "plan/shared_paths.h"
#include "slurm/setup.h"

const char *const review_answer_names[4] = {NULL, "accepted", "refused", "unclear"};

#define SHAPE_OF struct job_review
static const struct field job_fields[] = {
    FIELD(TEXT, name),         FIELD(TEXT, mode),
    FIELD(TEXT, target),       FIELD(LONG, shards),
    FIELD(LONG, nodes),        FIELD(LONG, gpus),
    FIELD(LONG, time_seconds), FIELD(REAL, gpu_hours),
    FIELD(STRMAP, slurm),      FIELD(ENUM, cluster, NAMES(review_answer_names)),
    FIELD(TEXT, reason),
};
static const struct shape job_review_shape = SHAPE(job_fields);
#undef SHAPE_OF

#define SHAPE_OF struct check_review
static const struct field review_fields[] = {
    FIELD(LONG, format),   FIELD(BOOL, valid),     FIELD(TEXT, error),
    FIELD(TEXT, job_file), FIELD(TEXT, site_file), FIELD(VEC, jobs, .shape = &job_review_shape),
    FIELD(STRV, notes),
};
const struct shape check_review_shape = SHAPE(review_fields);
#undef SHAPE_OF

void check_review_clear(struct check_review *review)
{
    shape_clear(&check_review_shape, review);
}

static void note(void *context, const char *text)
{
    struct check_review *review = context;

    if (!strv_has(&review->notes, text))
        strv_push(&review->notes, text);
}

static void set_cost(struct job_review *entry, const struct job *job)
{
    double hours = job_gpu_hours(job) * (entry->shards > 0 ? (double)entry->shards : 1);

    entry->gpus = job_most_gpus(job);
    entry->gpu_hours = isinf(hours) ? NAN : hours;
}

static void add_job(struct check_review *review, const struct job *job, const char *mode)
{
    struct job_review *entry = shape_push(&job_review_shape, &review->jobs);

    entry->name = xstrdup(job->group);
    entry->mode = xstrdup(mode);
    entry->target = xstrdup(job->target);
    entry->shards = job->shards;
    entry->nodes = job_most_nodes(job);
    entry->node_gpus = job->node_gpus;
    entry->retries = job->retries;
    entry->time_seconds = job_time_limit(job);
    set_cost(entry, job);
    strmap_merge(&entry->slurm, &job->slurm);
    VEC_EACH (option, &job->slurm)
        if (!sbatch_option_named(option->key))
            notify(&(struct notifier){note, review},
                   "'%s' is not one of sbatch's own options, so it needs a plugin", option->key);
}

static int review_mode(struct check_review *review, const struct plan_request *request,
                       const struct site *site, struct error *err)
{
    AUTO(plan) struct plan plan = {0};

    if (plan_make(&plan, request, site, err) < 0)
        return -1;
    VEC_EACH (job, &plan.jobs)
        if (job->shard <= 0)
            add_job(review, job, plan.mode);
    plan_warn_of_shared_paths(&plan, &request->notifier);
    if (plan_gpu_hours(&plan) > site->limits.gpu_hours_per_run)
        notify(&request->notifier,
               "in mode '%s', a run of all jobs would be refused: it could cost %g GPU-hours, over "
               "the limit of %g",
               plan.mode, plan_gpu_hours(&plan), site->limits.gpu_hours_per_run);
    return 0;
}

int check_review_file(struct check_review *review, const struct plan_request *request,
                      const struct site *site, struct error *err)
{
    AUTO(strv) struct strv modes = {0};
    struct plan_request each = *request;

    review->job_file = xstrdup(request->file);
    each.every_job = true;
    each.notifier = (struct notifier){note, review};
    if (request->mode)
        return review_mode(review, &each, site, err);
    if (plan_modes(request->file, &modes, err) < 0)
        return -1;
    VEC_EACH (mode, &modes) {
        each.mode = *mode;
        if (review_mode(review, &each, site, err) < 0)
            return mode == modes.items ? -1 : fail_context(err, "in mode '%s'", *mode);
    }
    return 0;
}

static bool same_options(const struct strmap *a, const struct strmap *b)
{
    VEC_EACH (option, a)
        if (!text_same(option->value, strmap_get(b, option->key)))
            return false;
    return a->count == b->count;
}

/* Returns false once the controller has stopped answering. */
static bool ask(struct check_review *review, struct job_review *entry, struct preflight *preflight,
                const struct site *site)
{
    struct error why;
    enum sbatch_answer answer =
        preflight_try(preflight, &(struct job){.slurm = entry->slurm}, site, &why);

    entry->cluster = answer == SBATCH_QUEUED    ? REVIEW_ACCEPTED
                     : answer == SBATCH_REFUSED ? REVIEW_REFUSED
                                                : REVIEW_UNCLEAR;
    if (answer != SBATCH_QUEUED)
        entry->reason = xstrdup(why.text);
    else if (*why.text)
        notify(&(struct notifier){note, review}, "job '%s': %s", entry->name, why.text);
    return answer != SBATCH_UNCLEAR;
}

static void ask_each(struct check_review *review, struct preflight *preflight,
                     const struct site *site)
{
    VEC_EACH (entry, &review->jobs) {
        const struct job_review *first_alike = review->jobs.items;

        while (!same_options(&first_alike->slurm, &entry->slurm))
            first_alike++;
        if (first_alike != entry) {
            entry->cluster = first_alike->cluster;
            entry->reason = xstrdup(first_alike->reason);
        } else if (!ask(review, entry, preflight, site)) {
            return;
        }
    }
}

static int count_whole_nodes(struct check_review *review, struct cluster *cluster,
                             const struct site *site, struct error *err)
{
    AUTO(whole_nodes) struct whole_nodes whole = {cluster, site};

    VEC_EACH (entry, &review->jobs) {
        AUTO(job) struct job job = {.node_gpus = entry->node_gpus, .retries = entry->retries};

        strmap_merge(&job.slurm, &entry->slurm);
        int status = whole_nodes_check_job(&whole, &job, err);
        set_cost(entry, &job);
        if (status < 0)
            return fail_context(err, "job '%s' in mode '%s'", entry->name, entry->mode);
    }
    return 0;
}

int check_review_ask(struct check_review *review, struct cluster *cluster, const struct site *site,
                     struct error *err)
{
    AUTO(preflight) struct preflight preflight = {cluster};

    if (cluster_present(err) < 0 || !setup_value(cluster, "ClusterName", err)) {
        strv_pushf(&review->notes, "no cluster was asked: %s", err->text);
        return 0;
    }
    if (count_whole_nodes(review, cluster, site, err) < 0)
        return -1;
    ask_each(review, &preflight, site);
    VEC_EACH (entry, &review->jobs)
        if (entry->cluster == REVIEW_REFUSED)
            return fail(err, "the cluster would not run job '%s' in mode '%s': %s", entry->name,
                        entry->mode, entry->reason);
    return 0;
}
