#include "launch/preflight.h"

#include <string.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "launch/environment.h"
#include "plan/resources.h"
#include "slurm/allocation.h"
#include "slurm/fit.h"
#include "slurm/setup.h"

struct known_cluster {
    char *name;
    struct partitions partitions;
};

void preflight_clear(struct preflight *preflight)
{
    VEC_EACH (known, &preflight->known) {
        free(known->name);
        partitions_clear(&known->partitions);
    }
    free(preflight->known.items);
    strmap_clear(&preflight->env);
}

static struct cluster cluster_of(const struct preflight *preflight, const struct job *job)
{
    return cluster_named(preflight->cluster,
                         text_or(strmap_get(&job->slurm, "clusters"), CLUSTER_LOCAL));
}

static const struct partitions *partitions_of(struct preflight *preflight, struct cluster *cluster)
{
    VEC_EACH (known, &preflight->known)
        if (text_same(known->name, cluster->name))
            return &known->partitions;

    struct known_cluster *known = VEC_PUSH(&preflight->known);
    *known = (struct known_cluster){xstrdup(cluster->name)};
    cluster_partitions(cluster, false, &known->partitions, NULL);
    return &known->partitions;
}

static int check_names(const struct job *job, const struct partitions *partitions,
                       struct error *err)
{
    AUTO(strv) struct strv wanted = {0};
    AUTO(strv) struct strv names = {0};

    job_partitions(job, &wanted);
    VEC_EACH (partition, partitions)
        strv_push(&names, partition->name);
    AUTO_FREE char *list = strv_join(&names, ", ");
    VEC_EACH (name, &wanted)
        if (!strv_has(&names, *name))
            return fail(err, "there is no partition '%s'; this cluster has: %s", *name, list);
    return 0;
}

/* NULL where there is nothing to match the job against. Of several clusters, sbatch chooses. */
static const struct partitions *table_for(struct preflight *preflight, const struct job *job)
{
    struct cluster cluster = cluster_of(preflight, job);

    if (strchr(cluster.name, ',') || strcasecmp(cluster.name, "all") == 0 ||
        (!strmap_get(&job->slurm, "partition") && !strmap_get(&job->slurm, "time") &&
         !strmap_get(&job->slurm, "nodes")))
        return NULL;
    const struct partitions *partitions = partitions_of(preflight, &cluster);
    return partitions->count ? partitions : NULL;
}

int preflight_check_job(struct preflight *preflight, const struct job *job, struct error *err)
{
    const struct cluster cluster = cluster_of(preflight, job);
    const struct partitions *partitions = table_for(preflight, job);
    struct error why;

    if (!partitions)
        return 0;
    bool named_well = check_names(job, partitions, &why) == 0;
    if ((named_well && job_fits(job, &cluster, partitions, &why) == 0) ||
        setup_may_rewrite(&cluster))
        return 0;
    if (!named_well)
        return fail_from(err, &why);
    return fail(err, "the job could never start: %s; ask for less, or choose another partition",
                why.text);
}

static bool is_further_shard(const struct plan *plan, const struct job *job)
{
    return job->shard > 0 && job > plan->jobs.items && text_same(job[-1].group, job->group);
}

int preflight_check(struct cluster *cluster, const struct plan *plan, struct error *err)
{
    AUTO(preflight) struct preflight preflight = {cluster};

    if (cluster_present(err) < 0)
        return -1;
    VEC_EACH (job, &plan->jobs)
        if (!is_further_shard(plan, job) && preflight_check_job(&preflight, job, err) < 0)
            return plan->jobs.count > 1 ? fail_context(err, "job '%s'", job->name) : -1;
    return 0;
}

static enum sbatch_answer ask_sbatch(struct preflight *preflight, const struct job *job,
                                     const struct site *site, struct error *why)
{
    static const char text[] = "#!/bin/bash\n";
    AUTO_FREE char *folder = path_absolute(text_or(getenv("TMPDIR"), "/tmp"));
    AUTO_FREE char *script = path_join(folder, "slurm-ci-XXXXXX");
    AUTO_FREE char *here = path_absolute(".");
    AUTO(sbatch_job) struct sbatch_job none = {0};
    AUTO_CLOSE int fd = mkstemp(script);
    enum sbatch_answer answer = SBATCH_UNCLEAR;
    const struct sbatch_request request = {
        .name = "slurm-ci-check",
        .script = script,
        .log = "/dev/null",
        .folder = here,
        .options = &job->slurm,
        .env = &preflight->env,
        .busy_words = &site->submit_busy,
        .test_only = true,
    };

    if (fd < 0 || fd_write(fd, text, strlen(text)) < 0)
        fail_errno(why, "cannot write '%s'", script);
    else if (!preflight->env.count && environment_build(&preflight->env, NULL, site, why) < 0)
        answer = SBATCH_REFUSED;
    else
        answer = allocation_submit(preflight->cluster, &request, &none, why);
    if (fd >= 0)
        unlink(script);
    return answer;
}

/* A request that queues nothing must find its nodes now, and within the partition's own limit. A
 * real job would wait for nodes that are down, and its QOS may lift that limit. */
static bool is_trial_stricter(struct preflight *preflight, const struct job *job)
{
    const struct cluster cluster = cluster_of(preflight, job);
    const struct partitions *partitions = table_for(preflight, job);
    const char *named = strmap_get(&job->slurm, "partition");
    AUTO(strv) struct strv wanted = {0};
    bool known = false;

    job_partitions(job, &wanted);
    for (size_t i = 0; partitions && i < partitions->count; i++) {
        const struct partition *partition = &partitions->items[i];

        if (named ? !strv_has(&wanted, partition->name) : !partition->is_default)
            continue;
        known = true;
        if (partition->max_nodes != UNKNOWN && job_nodes(job) > partition->max_nodes &&
            setup_qos_has_flag(&cluster, &job->slurm, "PartitionMaxNodes"))
            return true;
    }
    return cluster_lacks_nodes(&cluster, known ? named : NULL, job_nodes(job));
}

enum sbatch_answer preflight_try(struct preflight *preflight, const struct job *job,
                                 const struct site *site, struct error *why)
{
    const struct cluster cluster = cluster_of(preflight, job);

    if (preflight_check_job(preflight, job, why) < 0)
        return SBATCH_REFUSED;
    enum sbatch_answer answer = ask_sbatch(preflight, job, site, why);
    if (answer == SBATCH_REFUSED && strstr(why->text, "node configuration is not available") &&
        is_trial_stricter(preflight, job)) {
        fail_context(why, "only a real job can tell, as its nodes are out of service or more than "
                          "the partition's limit");
        return SBATCH_BUSY;
    }
    if (answer != SBATCH_QUEUED)
        return answer;
    const struct partitions *partitions = table_for(preflight, job);
    *why = (struct error){0};
    if (partitions && job_fits(job, &cluster, partitions, why) < 0)
        fail_context(why, "it will start only if the site's filter changes its request");
    return answer;
}
