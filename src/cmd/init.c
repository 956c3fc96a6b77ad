#include <sys/param.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cmd/init_files.h"
#include "git/tree.h"
#include "plan/job_file.h"
#include "plan/names.h"
#include "plan/site.h"
#include "slurm/cluster.h"

#define WORKFLOWS ".github/workflows"
#define WORKFLOW WORKFLOWS "/slurm-ci.yml"

enum {
    MINUTES = 20,
    ASK_SECONDS = 15,
};

static const struct option_spec options[] = {
    {"kind", 0, OPTION_TEXT, "KIND", "cmake, make or pytest (default: what is in this folder)"},
    {"partition", 'p', OPTION_TEXT, "NAME", "the partition (default: one that has GPUs)"},
    {"target", 0, OPTION_TEXT, "NAME", "a target of the site file, in place of a partition"},
    {"action", 0, OPTION_TEXT, "USES", "use the action, as in OWNER/slurm-ci/contrib/action@TAG"},
    {"force", 0, OPTION_FLAG, NULL, "replace the files if they exist"},
    {0},
};

/* GPUs count most, then being the default. */
static int partition_score(const struct partition *partition)
{
    if (!text_same(partition->state, "UP"))
        return 0;
    return 1 + partition->is_default + 2 * (partition->gpus_per_node > 0);
}

static int choose_partition(struct init_files *settings, const struct partitions *partitions,
                            struct error *err)
{
    const struct partition *chosen = NULL;
    AUTO(strv) struct strv names = {0};

    VEC_EACH (partition, partitions) {
        strv_push(&names, partition->name);
        if (settings->partition ? text_same(partition->name, settings->partition)
                                : !chosen || partition_score(partition) > partition_score(chosen))
            chosen = partition;
    }
    AUTO_FREE char *all = strv_join(&names, ", ");
    if (!chosen && settings->partition)
        return fail(err, "there is no partition '%s'; this cluster has: %s", settings->partition,
                    all);
    if (!chosen)
        return 0;
    settings->partition = chosen->name;
    settings->gpus = chosen->gpus_per_node > 0;
    if (chosen->max_time != UNKNOWN)
        settings->minutes = MIN(settings->minutes, MAX(chosen->max_time / 60, 1));
    say("using partition '%s', which has %sGPUs (this cluster has: %s)", chosen->name,
        settings->gpus ? "" : "no ", all);
    return 0;
}

static int write_file(const char *path, const char *text, bool force, struct error *err)
{
    int placed = file_export_text(path, force ? EXPORT_REPLACE : EXPORT_NEW, text, err);

    if (placed < 0)
        return -1;
    if (!placed)
        return fail(err, "'%s' exists; --force replaces it", path);
    say("wrote %s", path);
    return 0;
}

static int run(const struct args *args, struct error *err)
{
    AUTO(site) struct site site = {0};
    AUTO(git_tree) struct git_tree tree = {0};
    AUTO(partitions) struct partitions partitions = {0};
    struct cluster cluster = {.timeout = ASK_SECONDS};
    bool force = args_has(args, "force");
    struct init_files settings = {
        .kind = args_text(args, "kind"),
        .target = args_text(args, "target"),
        .partition = args_text(args, "partition"),
        .action = args_text(args, "action"),
        .gpus = true,
        .minutes = MINUTES,
    };

    if (!force && (file_exists(DEFAULT_JOB_FILE) || file_exists(WORKFLOW)))
        return fail(err, "'%s' exists, so nothing was written; --force replaces it",
                    file_exists(DEFAULT_JOB_FILE) ? DEFAULT_JOB_FILE : WORKFLOW);
    if ((settings.target && name_check(settings.target, err) < 0) || site_load(&site, err) < 0)
        return -1;
    if (site.limits.time != UNKNOWN)
        settings.minutes = MIN(settings.minutes, site.limits.time / 60);
    if (!settings.target) {
        if (cluster_present(err) < 0 || cluster_partitions(&cluster, true, &partitions, err) < 0)
            say("the cluster's partitions are not known: %s", err->text);
        else if (choose_partition(&settings, &partitions, err) < 0)
            return -1;
    }
    git_describe(&tree, ".");
    settings.branch = text_or(tree.default_branch, text_or(tree.branch, "main"));

    AUTO_FREE char *job_file = init_files_job_file(&settings, err);
    AUTO_FREE char *workflow = init_files_workflow(&settings);
    if (!job_file || dir_make(WORKFLOWS, 0777, err) < 0 ||
        write_file(DEFAULT_JOB_FILE, job_file, force, err) < 0 ||
        write_file(WORKFLOW, workflow, force, err) < 0)
        return -1;
    say("next: 'slurm-ci check', then 'slurm-ci submit'");
    return 0;
}

const struct command init_command = {
    .name = "init",
    .summary = "write a first job file and workflow",
    .usage = "[OPTIONS]",
    .description =
        "Writes " DEFAULT_JOB_FILE " and " WORKFLOW " for the CMake, make or pytest project in "
        "this folder. The job asks for one GPU, in a partition that has some.\n"
        "The workflow covers pushes, pull requests, merge queues and comments. It runs "
        "slurm-ci in a plain step and uploads the logs. With --action it uses the "
        "action from that place instead.",
    .examples = "slurm-ci init\n"
                "slurm-ci init --kind pytest --target v100",
    .groups = {{"Options", options}},
    .run = run,
};
