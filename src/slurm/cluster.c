#include "slurm/cluster.h"

#include "config.h"

#include <string.h>
#include <unistd.h>

#include "base/install.h"
#include "base/random.h"
#include "base/text.h"
#include "slurm/answers.h"
#include "slurm/command.h"
#include "slurm/helper/protocol.h"

#ifndef HAVE_LIBSLURM
#define HAVE_LIBSLURM 0
#endif

enum backend {
    BACKEND_EITHER,
    BACKEND_LIBSLURM,
    BACKEND_COMMANDS
};

static int choose_backend(enum backend *backend, struct error *err)
{
    const char *name = text_or(getenv("SLURM_CI_BACKEND"), NULL);

    *backend = HAVE_LIBSLURM ? BACKEND_EITHER : BACKEND_COMMANDS;
    if (text_same(name, "commands"))
        *backend = BACKEND_COMMANDS;
    else if (text_same(name, "libslurm") && HAVE_LIBSLURM)
        *backend = BACKEND_LIBSLURM;
    else if (text_same(name, "libslurm"))
        return fail(err, "SLURM_CI_BACKEND is 'libslurm', but this slurm-ci was built without it: "
                         "unset the variable, or configure with --with-slurm=DIR");
    else if (name)
        return fail(err, "SLURM_CI_BACKEND must be 'libslurm' or 'commands', not '%s'", name);
    return 0;
}

static bool is_local(const struct cluster *cluster)
{
    return !cluster->name || text_same(cluster->name, CLUSTER_LOCAL);
}

struct cluster cluster_named(const struct cluster *cluster, const char *name)
{
    struct cluster named = *cluster;

    named.name = name;
    return named;
}

void cluster_command(const struct cluster *cluster, const char *program, struct strv *argv)
{
    strv_push(argv, program);
    if (!is_local(cluster))
        strv_pushf(argv, "--clusters=%s", cluster->name);
}

int cluster_present(struct error *err)
{
    AUTO_FREE char *sbatch = process_find("sbatch");
    enum backend backend;

    if (!sbatch)
        return fail(err, "there is no Slurm on this host (no 'sbatch' on PATH): use a login node, "
                         "load Slurm's module, or try 'slurm-ci sandbox -- slurm-ci ...'");
    return slurm_command_check_configuration(err) < 0 ? -1 : choose_backend(&backend, err);
}

/* Starts with no digit, which squeue would take for a width. */
static char *new_separator(void)
{
    AUTO_FREE char *token = random_token(12);

    return xasprintf("|%s|", token);
}

static int read_table(enum table_source source, const struct process *process,
                      const char *separator, const char *part, struct slurm_jobs *jobs,
                      struct error *err)
{
    if (answer_read_table(source, buf_text(&process->output), separator, part, jobs, err) == 0)
        return 0;
    slurm_jobs_clear(jobs);
    return fail_context(err, "cannot read the answer of %s", process->argv.items[0]);
}

static int ask_squeue(const struct cluster *cluster, const char *part, struct slurm_jobs *jobs,
                      struct error *err)
{
    AUTO(process) struct process squeue = {0};
    AUTO_FREE char *separator = new_separator();

    cluster_command(cluster, "squeue", &squeue.argv);
    strv_push_all(&squeue.argv, "--me", "--all", "--local", "--states=all", "--noheader",
                  "--sort=i", NULL);
    strv_push_owned(&squeue.argv, answer_format_option(FROM_SQUEUE, separator));
    if (slurm_command_check(&squeue, cluster->timeout, err) < 0)
        return -1;
    return read_table(FROM_SQUEUE, &squeue, separator, part, jobs, err);
}

/* On failure, *broken says whether squeue might do better. */
static int ask_helper(const struct cluster *cluster, const char *part, struct slurm_jobs *jobs,
                      bool *broken, struct error *err)
{
    AUTO(process) struct process helper = {0};

    strv_push_owned(&helper.argv, install_libexec(HELPER_NAME));
    strv_push_all(&helper.argv, "jobs", part, NULL);
    if (slurm_command_run(&helper, cluster->timeout, err) < 0) {
        *broken = err->kind != ERROR_TIMEOUT && err->kind != ERROR_STOPPED;
        return -1;
    }
    *broken = helper.status != HELPER_NO_CONTROLLER;
    if (helper.status != 0)
        return slurm_command_fail(&helper, err);
    if (answer_read_helper(buf_text(&helper.output), jobs, err) == 0)
        return 0;
    slurm_jobs_clear(jobs);
    return fail_context(err, HELPER_NAME);
}

int cluster_jobs(struct cluster *cluster, const char *part, struct slurm_jobs *jobs,
                 struct error *err)
{
    enum backend backend;
    struct error problem;
    bool broken;

    slurm_jobs_clear(jobs);
    if (choose_backend(&backend, err) < 0)
        return -1;
    if (backend == BACKEND_COMMANDS || cluster->use_commands || !is_local(cluster))
        return ask_squeue(cluster, part, jobs, err);
    if (ask_helper(cluster, part, jobs, &broken, &problem) == 0)
        return 0;
    if (!broken || backend == BACKEND_LIBSLURM)
        return fail_from(err, &problem);
    /* When both fail, the fault is not the helper's. */
    if (ask_squeue(cluster, part, jobs, err) < 0)
        return -1;
    cluster->use_commands = true;
    notify(&cluster->notifier,
           "watching with squeue, since the libslurm helper does not work (%s); "
           "build slurm-ci again if Slurm was upgraded",
           problem.text);
    return 0;
}

int cluster_add_jobs(struct cluster *cluster, const char *name, const char *part,
                     struct slurm_jobs *jobs, struct error *err)
{
    struct cluster named = cluster_named(cluster, name);
    AUTO(slurm_jobs) struct slurm_jobs found = {0};

    if (cluster_jobs(&named, part, &found, err) < 0)
        return is_local(&named) ? -1 : fail_context(err, "cluster '%s'", name);
    cluster->use_commands = named.use_commands;
    slurm_jobs_move(jobs, &found, name);
    return 0;
}

int cluster_accounting_jobs(struct cluster *cluster, const struct strv *ids, const char *part,
                            struct slurm_jobs *jobs, struct error *err)
{
    AUTO(process) struct process sacct = {0};
    AUTO_FREE char *program = process_find("sacct");
    AUTO_FREE char *separator = new_separator();
    AUTO_FREE char *list = strv_join(ids, ",");

    slurm_jobs_clear(jobs);
    if (!ids->count || !program)
        return 0;
    /* Without --duplicates, a newer job with the same id would hide ours. */
    cluster_command(cluster, "sacct", &sacct.argv);
    strv_push_all(&sacct.argv, "--local", "--allocations", "--duplicates", "--noheader",
                  "--parsable", NULL);
    strv_pushf(&sacct.argv, "--delimiter=%s", separator);
    strv_pushf(&sacct.argv, "--user=%u", getuid());
    strv_pushf(&sacct.argv, "--jobs=%s", list);
    strv_push_owned(&sacct.argv, answer_format_option(FROM_SACCT, separator));
    if (slurm_command_run(&sacct, cluster->timeout, err) < 0)
        return -1;
    if (sacct.status == 0)
        return read_table(FROM_SACCT, &sacct, separator, part, jobs, err);
    if (strstr(buf_text(&sacct.errors), "accounting storage is disabled"))
        return 0;
    return slurm_command_fail(&sacct, err);
}

/* What all the names start with. */
static char *common_start(const struct strv *names)
{
    char *start = xstrdup(names->items[0]);

    VEC_EACH (name, names) {
        size_t same = 0;

        while (start[same] && start[same] == (*name)[same])
            same++;
        start[same] = '\0';
    }
    return start;
}

int cluster_cancel(struct cluster *cluster, const struct strv *names, struct error *err)
{
    AUTO(slurm_jobs) struct slurm_jobs jobs = {0};
    AUTO(process) struct process scancel = {0};
    AUTO(strv) struct strv pending = {0};
    AUTO(strv) struct strv started = {0};

    if (!names->count)
        return 0;
    AUTO_FREE char *part = common_start(names);
    if (cluster_jobs(cluster, part, &jobs, err) < 0)
        return -1;
    VEC_EACH (job, &jobs)
        if (slurm_job_is_live(job) && strv_has(names, job->name))
            strv_push(text_same(job->state, "PENDING") ? &pending : &started, job->id);
    if (!pending.count && !started.count)
        return 0;
    /* From Slurm 23.11, --ctld makes it one request. Pending jobs go first, or they would start
     * on the nodes that the others free. */
    cluster_command(cluster, "scancel", &scancel.argv);
    strv_push_all(&scancel.argv, "--ctld", "--quiet", NULL);
    strv_extend(&scancel.argv, &pending);
    strv_extend(&scancel.argv, &started);
    return slurm_command_check(&scancel, cluster->timeout, err);
}
