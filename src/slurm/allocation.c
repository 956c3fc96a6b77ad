#include "slurm/allocation.h"

#include <string.h>

#include "base/text.h"
#include "slurm/command.h"
#include "slurm/reason.h"
#include "slurm/setup.h"

/* Appends a line for each unfinished job that `which` selects. */
static int list_jobs(const struct cluster *cluster, const char *which, const char *format,
                     struct strv *jobs)
{
    AUTO(process) struct process squeue = {0};
    AUTO(strv) struct strv lines = {0};

    cluster_command(cluster, "squeue", &squeue.argv);
    strv_push_all(&squeue.argv, "--all", "--noheader", which, NULL);
    /* Banners and the headings of clusters have no such start. */
    strv_pushf(&squeue.argv, "--format=job:%s", format);
    if (slurm_command_check(&squeue, cluster->timeout, NULL) < 0)
        return -1;
    strv_split(&lines, buf_text(&squeue.output), "\n");
    VEC_EACH (line, &lines)
        if (text_starts(*line, "job:"))
            strv_push(jobs, *line + strlen("job:"));
    return 0;
}

static bool user_has_no_job(const struct cluster *cluster, const struct strmap *options)
{
    const char *list =
        text_or(strmap_get(options, "clusters"), setup_has_wrapper() ? "all" : CLUSTER_LOCAL);
    AUTO(strv) struct strv names = {0};
    AUTO(strv) struct strv jobs = {0};

    if (setup_find_clusters(cluster, list, &names, NULL) < 0)
        return false;
    VEC_EACH (name, &names) {
        const struct cluster one = cluster_named(cluster, *name);

        if (list_jobs(&one, "--me", "%i", &jobs) < 0)
            return false;
    }
    return !jobs.count;
}

/* Whether there are such rows in the accounting database, and each has a limit of 0. */
static bool all_have_zero(const struct cluster *cluster, const char *table, const char *which,
                          const char *format, const char *user)
{
    AUTO(strv) struct strv rows = {0};

    /* A last field that is never empty, or a row without limits would not be seen. */
    AUTO_FREE char *fields = xasprintf("format=%s,ID", format);
    if (setup_accounting_rows(cluster, &rows, NULL, table, which, fields, user, NULL) < 0)
        return false;
    VEC_EACH (row, &rows)
        if (!text_starts(*row, "0|") && !strstr(*row, "|0|"))
            return false;
    return rows.count > 0;
}

static bool has_limit_of_zero(const struct cluster *cluster, const struct strmap *options,
                              const char *words)
{
    AUTO_FREE char *user = slurm_command_user();

    if (!strstr(words, "Assoc")) {
        AUTO_FREE char *qos = xasprintf("names=%s", text_or(strmap_get(options, "qos"), ""));

        return strmap_get(options, "qos") &&
               all_have_zero(cluster, "qos", qos, "GrpSubmit,MaxSubmitPA,MaxSubmitPU", NULL);
    }
    AUTO_FREE char *account = setup_account_selector(cluster, options);
    if (!account)
        return false;
    return all_have_zero(cluster, "associations", account, "GrpSubmit,MaxSubmit", user) ||
           all_have_zero(cluster, "associations", account, "GrpSubmit", "users=");
}

/* The jobs under any other limit are other users' too, which a site may hide. */
static bool is_limit_for_one_user(const char *words)
{
    return strstr(words, "AssocMaxSubmitJob") || strstr(words, "QOSMaxSubmitJobPerUser");
}

enum sbatch_answer allocation_submit(const struct cluster *cluster,
                                     const struct sbatch_request *request, struct sbatch_job *job,
                                     struct error *err)
{
    enum sbatch_answer answer = sbatch_submit(request, job, err);

    if (answer != SBATCH_BUSY || !strstr(err->text, "SubmitJob"))
        return answer;
    if (!has_limit_of_zero(cluster, request->options, err->text)) {
        if (!is_limit_for_one_user(err->text) || !user_has_no_job(cluster, request->options))
            return answer;
        /* The last job may have ended since sbatch was refused, and another may have come. */
        answer = sbatch_submit(request, job, err);
        if (answer != SBATCH_BUSY || !is_limit_for_one_user(err->text) ||
            !user_has_no_job(cluster, request->options))
            return answer;
    }
    AUTO_FREE char *text = allocation_explain(err->text);
    fail(err, "%s", text);
    return SBATCH_REFUSED;
}

bool allocation_is_spent(const struct cluster *cluster, const struct slurm_job *job)
{
    AUTO(strv) struct strv owners = {0};
    AUTO(strv) struct strv states = {0};

    if (!text_same(job->state, "PENDING") || !reason_is_budget(job->reason))
        return false;
    bool of_qos = text_starts(job->reason, "QOS");
    AUTO_FREE char *by_id = xasprintf("--jobs=%s", job->id);
    if (list_jobs(cluster, by_id, of_qos ? "%q" : "%a", &owners) < 0 || owners.count != 1)
        return false;
    AUTO_FREE char *by_owner = xasprintf("--%s=%s", of_qos ? "qos" : "account", owners.items[0]);
    if (list_jobs(cluster, by_owner, "%T", &states) < 0)
        return false;
    VEC_EACH (state, &states)
        if (!text_same(*state, "PENDING"))
            return false;
    return true;
}

char *allocation_explain(const char *words)
{
    return xasprintf("the allocation is spent or missing; choose another account or QOS, or have "
                     "it renewed: %s",
                     words);
}
