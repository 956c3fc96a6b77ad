/* Lets the tests call src/slurm on a real cluster, and prints what it answers as lines of JSON.
 *
 *   slurm-probe jobs PART...               one query for each
 *   slurm-probe recall PART ID...
 *   slurm-probe cancel NAME...
 *   slurm-probe partitions
 *   slurm-probe submit|try NAME SCRIPT LOG [OPTION[=VALUE]...]
 */
#include <stdio.h>
#include <string.h>

#include "base/dir.h"
#include "base/text.h"
#include "slurm/cluster.h"
#include "slurm/reason.h"
#include "slurm/sbatch.h"

#define SHAPE_OF struct partition
static const struct field partition_fields[] = {
    FIELD(TEXT, name),          FIELD(BOOL, is_default), FIELD(TEXT, state),
    FIELD(LONG, max_time),      FIELD(LONG, max_nodes),  FIELD(LONG, nodes),
    FIELD(LONG, gpus_per_node), FIELD(TEXT, gpu_type),
};
static const struct shape partition_shape = SHAPE(partition_fields);

static void print(const struct shape *shape, const void *object)
{
    AUTO_FREE char *line = shape_format(shape, object, SHAPE_LINE);

    fputs(line, stdout);
}

static void print_notice(void *context __attribute__((unused)), const char *text)
{
    fprintf(stderr, "notice: %s\n", text);
}

static int submit(char **words, bool test_only, struct error *err)
{
    static const char *const answers[] = {"queued", "unclear", "busy", "refused"};
    AUTO(strmap) struct strmap options = {0};
    AUTO_FREE char *folder = path_absolute(".");
    AUTO(sbatch_job) struct sbatch_job job = {0};
    struct sbatch_request request = {words[0], words[1], words[2],
                                     folder,   &options, .test_only = test_only};

    for (char **word = words + 3; *word; word++) {
        char *value = *word;
        const char *key = strsep(&value, "=");

        strmap_set(&options, key, text_or(value, ""));
    }
    enum sbatch_answer answer = sbatch_submit(&request, &job, err);
    puts(job.id ? job.id : answers[answer]);
    return answer == SBATCH_QUEUED ? 0 : -1;
}

static int query(struct cluster *cluster, const char *part, const struct strv *ids,
                 struct error *err)
{
    AUTO(slurm_jobs) struct slurm_jobs jobs = {0};
    int status = ids ? cluster_accounting_jobs(cluster, ids, part, &jobs, err)
                     : cluster_jobs(cluster, part, &jobs, err);

    VEC_EACH (job, &jobs) {
        print(&slurm_job_shape, job);
        if (text_same(job->state, "PENDING") && reason_is_permanent(job->reason))
            fprintf(stderr, "hopeless: %s\n", job->name);
    }
    return status;
}

static int probe(int argc, char **argv, struct error *err)
{
    const char *timeout = text_or(getenv("SLURM_CI_TEST_TIMEOUT"), "0");
    struct cluster cluster = {.notifier = {print_notice}, .timeout = (double)text_count(timeout)};
    AUTO(partitions) struct partitions partitions = {0};
    AUTO(strv) struct strv words = {0};
    bool recall = text_same(argv[1], "recall");

    for (int i = recall ? 3 : 2; i < argc; i++)
        strv_push(&words, argv[i]);
    if (cluster_present(err) < 0)
        return -1;
    if (argc >= 5 && (text_same(argv[1], "submit") || text_same(argv[1], "try")))
        return submit(argv + 2, text_same(argv[1], "try"), err);
    if (argc >= 3 && recall)
        return query(&cluster, argv[2], &words, err);
    if (text_same(argv[1], "cancel"))
        return cluster_cancel(&cluster, &words, err);
    if (text_same(argv[1], "jobs")) {
        VEC_EACH (part, &words)
            if (query(&cluster, *part, NULL, err) < 0)
                return -1;
        return 0;
    }
    if (!text_same(argv[1], "partitions"))
        return fail(err, "bad usage");
    if (cluster_partitions(&cluster, true, &partitions, err) < 0)
        return -1;
    VEC_EACH (partition, &partitions)
        print(&partition_shape, partition);
    return 0;
}

int main(int argc, char **argv)
{
    struct error err = {0};

    if (probe(argc, argv, &err) == 0)
        return 0;
    fprintf(stderr, "%s\n", err.text);
    return 1;
}
