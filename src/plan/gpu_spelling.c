#include "plan/gpu_spelling.h"

#include <string.h>
#include <sys/param.h>

#include "base/text.h"
#include "plan/amounts.h"
#include "plan/resources.h"

enum {
    NODE_GPUS_MAX = 64
};

int node_gpus_read(const struct yaml_node *node, struct job *job, struct error *err)
{
    if (yaml_node_count(node, 0, &job->node_gpus, err) < 0)
        return -1;
    if (job->node_gpus > NODE_GPUS_MAX)
        return yaml_node_fail(node, err, "a node has at most %d GPUs", NODE_GPUS_MAX);
    return 0;
}

static void get_list(const struct job *job, const char *option, struct strv *list)
{
    strv_split(list, text_or(strmap_get(&job->slurm, option), ""), ",");
}

static void set_list(struct job *job, const char *option, const struct strv *list)
{
    AUTO_FREE char *text = strv_join(list, ",");

    strmap_set(&job->slurm, option, text_or(text, NULL));
}

static void add_type(struct strv *gpus, const char *type)
{
    VEC_EACH (item, gpus)
        if (type && amount_parse(*item) > 0)
            replace(item, xasprintf("%s:%s", type, *item));
}

/* Turns --gpus into a request for each node. */
static int spread(struct job *job, struct strv *gpus, struct error *err)
{
    long nodes = job_nodes(job);

    get_list(job, "gpus", gpus);
    VEC_EACH (item, gpus) {
        const char *colon = strrchr(*item, ':');
        int type_length = colon ? (int)(colon + 1 - *item) : 0;
        long count = gpu_list_count(*item);

        if (count % nodes || nodes != job_most_nodes(job))
            return fail(err, "this site counts GPUs by node, and 'gpus' does not divide evenly "
                             "among the nodes: use 'gpus-per-node'");
        replace(item, xasprintf("%.*s%ld", type_length, *item, count / nodes));
    }
    strmap_set(&job->slurm, "gpus", NULL);
    return 0;
}

static void set_unless_given(struct job *job, const char *option, long count)
{
    AUTO_FREE char *text = xasprintf("%ld", count);

    if (count > 1 && !strmap_get(&job->slurm, option))
        strmap_set(&job->slurm, option, text);
}

static void drop_gpus_from(struct job *job, const char *option)
{
    AUTO(strv) struct strv gpus = {0};
    AUTO(strv) struct strv others = {0};

    gres_split(strmap_get(&job->slurm, option), &gpus, &others);
    if (gpus.count)
        set_list(job, option, &others);
}

/* Keeps the nodes and tasks that Slurm would have worked out from the GPUs. */
static int ask_for_none(struct job *job, struct error *err)
{
    static const char *const options[] = {
        "gpus",         "gpus-per-node", "gpus-per-socket", "gpus-per-task", "ntasks-per-gpu",
        "cpus-per-gpu", "mem-per-gpu",   "gpu-bind",        "gpu-freq",
    };
    long nodes = job_nodes(job);
    long asked = job_asked_gpus(job);
    long per_task = job_gpus_per_task(job);
    long sharing = amount_parse(strmap_get(&job->slurm, "ntasks-per-gpu"));

    if (job->node_gpus == UNKNOWN && asked) /* then its nodes have at least these */
        job->node_gpus = howmany(asked, nodes);
    if (asked > nodes * MAX(job->node_gpus, 0))
        return fail(err, "it asks for %ld GPUs on %ld node%s, and the site's 'node-gpus' is %ld",
                    asked, nodes, nodes == 1 ? "" : "s", job->node_gpus);
    if (sharing > 0)
        set_unless_given(job, "ntasks", asked * sharing);
    if (per_task && !strmap_get(&job->slurm, "ntasks-per-node") && asked / per_task > nodes)
        set_unless_given(job, "ntasks", asked / per_task);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        strmap_set(&job->slurm, options[i], NULL);
    drop_gpus_from(job, "gres");
    drop_gpus_from(job, "tres-per-task");
    if (job_nodes(job) < nodes)
        set_unless_given(job, "nodes", nodes);
    return 0;
}

int gpu_spelling_apply(struct job *job, const char *type, const char *option, struct error *err)
{
    static const char *const counts[] = {"gpus", "gpus-per-node", "gpus-per-socket",
                                         "gpus-per-task"};
    AUTO(strv) struct strv gpus = {0};
    AUTO(strv) struct strv gres = {0};

    if (!type && !option)
        return 0;
    if (text_same(option, "none"))
        return ask_for_none(job, err);
    gres_split(strmap_get(&job->slurm, "gres"), &gpus, &gres);
    if (option && !gpus.count)
        get_list(job, "gpus-per-node", &gpus);
    if (option && !gpus.count && spread(job, &gpus, err) < 0)
        return -1;
    add_type(&gpus, type);
    if (text_same(option, "gpus-per-node")) {
        set_list(job, "gpus-per-node", &gpus);
    } else {
        VEC_EACH (item, &gpus)
            strv_pushf(&gres, "gpu:%s", *item);
        if (option)
            strmap_set(&job->slurm, "gpus-per-node", NULL);
    }
    if (gpus.count)
        set_list(job, "gres", &gres);
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        AUTO(strv) struct strv list = {0};

        get_list(job, counts[i], &list);
        add_type(&list, type);
        set_list(job, counts[i], &list);
    }
    return 0;
}
