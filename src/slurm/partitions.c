/* The part of cluster.h that is about partitions. */
#include <stdint.h>
#include <string.h>

#include "base/text.h"
#include "slurm/answers.h"
#include "slurm/cluster.h"
#include "slurm/command.h"

void partitions_clear(struct partitions *partitions)
{
    VEC_EACH (partition, partitions) {
        free(partition->name);
        free(partition->state);
        free(partition->gpu_type);
    }
    free(partitions->items);
    *partitions = (struct partitions){0};
}

/* A line of scontrol's KEY=VALUE words. */
static void read_partition(char *line, struct partitions *partitions)
{
    AUTO(strmap) struct strmap values = {0};

    for (char *word; (word = strsep(&line, " "));)
        strmap_assign(&values, word);
    if (!strmap_get(&values, "PartitionName"))
        return;
    *VEC_PUSH(partitions) = (struct partition){
        .name = xstrdup(strmap_get(&values, "PartitionName")),
        .is_default = text_same(strmap_get(&values, "Default"), "YES"),
        .state = xstrdup(text_or(strmap_get(&values, "State"), "UP")),
        .max_time = answer_read_duration(strmap_get(&values, "MaxTime")),
        .max_nodes = text_count(strmap_get(&values, "MaxNodes")),
        .nodes = text_count(strmap_get(&values, "TotalNodes")),
    };
}

/* One kind of node, as in gpu:v100:4(S:0,1),nic:1. */
static void read_gres(const char *gres, struct partition *partition)
{
    AUTO(strv) struct strv entries = {0};
    AUTO_FREE char *type = NULL;
    long total = 0;

    strv_split(&entries, gres, ",(");
    VEC_EACH (entry, &entries) {
        AUTO(strv) struct strv parts = {0};

        strv_split(&parts, *entry, ":");
        if (parts.count < 2 || !text_same(parts.items[0], "gpu"))
            continue;
        long count = text_count(parts.items[parts.count - 1]);
        if (count > 0 && count <= INT32_MAX)
            total += count;
        if (parts.count > 2 && !type)
            type = xstrdup(parts.items[1]);
    }
    if (total > partition->gpus_per_node) {
        partition->gpus_per_node = total;
        replace(&partition->gpu_type, STEAL(type));
    }
}

static int add_gpus(const struct cluster *cluster, struct partitions *partitions, struct error *err)
{
    AUTO(process) struct process sinfo = {0};
    AUTO(strv) struct strv lines = {0};

    cluster_command(cluster, "sinfo", &sinfo.argv);
    strv_push_all(&sinfo.argv, "--all", "--local", "--noheader", "--format=%R %G", NULL);
    if (slurm_command_check(&sinfo, cluster->timeout, err) < 0)
        return -1;
    strv_split(&lines, buf_text(&sinfo.output), "\n");
    VEC_EACH (line, &lines) {
        char *gres = *line;
        const char *name = strsep(&gres, " ");

        VEC_EACH (partition, partitions)
            if (gres && text_same(partition->name, name))
                read_gres(text_trim(gres), partition);
    }
    return 0;
}

bool cluster_lacks_nodes(const struct cluster *cluster, const char *partitions, long nodes)
{
    AUTO(process) struct process sinfo = {0};
    AUTO(strv) struct strv lines = {0};

    cluster_command(cluster, "sinfo", &sinfo.argv);
    strv_push_all(&sinfo.argv, "--local", "--noheader", "--format=%F/%R", NULL);
    strv_push_owned(&sinfo.argv,
                    partitions ? xasprintf("--partition=%s", partitions) : xstrdup("--all"));
    if (slurm_command_check(&sinfo, cluster->timeout, NULL) < 0)
        return false;
    strv_split(&lines, buf_text(&sinfo.output), "\n");
    VEC_EACH (line, &lines) {
        AUTO(strv) struct strv counts = {0}; /* allocated, idle, other, total */

        strv_split(&counts, *line, "/");
        long out = counts.count > 4 ? text_count(counts.items[2]) : 0;
        if (out > 0 && text_count(counts.items[3]) - out < nodes)
            return true;
    }
    return false;
}

int cluster_partitions(struct cluster *cluster, bool with_gpus, struct partitions *partitions,
                       struct error *err)
{
    AUTO(process) struct process scontrol = {0};
    AUTO(strv) struct strv lines = {0};

    partitions_clear(partitions);
    cluster_command(cluster, "scontrol", &scontrol.argv);
    strv_push_all(&scontrol.argv, "--all", "--local", "--oneliner", "show", "partitions", NULL);
    if (slurm_command_check(&scontrol, cluster->timeout, err) < 0)
        return -1;
    strv_split(&lines, buf_text(&scontrol.output), "\n");
    VEC_EACH (line, &lines)
        read_partition(*line, partitions);
    return with_gpus ? add_gpus(cluster, partitions, err) : 0;
}

char *cluster_drain_reason(struct cluster *cluster, const char *nodes)
{
    AUTO(process) struct process sinfo = {0};

    cluster_command(cluster, "sinfo", &sinfo.argv);
    strv_push_all(&sinfo.argv, "--all", "--local", "--noheader", "--format=%E", NULL);
    strv_push(&sinfo.argv, "--states=DOWN,DRAIN,FAIL");
    strv_pushf(&sinfo.argv, "--nodes=%s", nodes);
    if (slurm_command_check(&sinfo, cluster->timeout, NULL) < 0 || !sinfo.output.length)
        return NULL;
    return text_trim(text_line(buf_text(&sinfo.output), 200));
}
