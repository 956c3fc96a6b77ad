#include "slurm/setup.h"

#include <fcntl.h>
#include <stdarg.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "slurm/command.h"

/* The keys are "CLUSTER KEY", and "CLUSTER " once that cluster has answered. */
static struct strmap known_values;
static struct strv known_clusters;

static int ask_values(const struct cluster *cluster, const char *prefix, struct error *err)
{
    AUTO(process) struct process scontrol = {0};
    AUTO(strv) struct strv lines = {0};

    cluster_command(cluster, "scontrol", &scontrol.argv);
    strv_push_all(&scontrol.argv, "show", "config", NULL);
    if (slurm_command_check(&scontrol, cluster->timeout, err) < 0)
        return -1;
    strv_split(&lines, buf_text(&scontrol.output), "\n");
    VEC_EACH (line, &lines) {
        char *value = *line;
        AUTO_FREE char *key = xasprintf("%s%s", prefix, text_trim(strsep(&value, "=")));

        if (value && !text_same(text_trim(value), "(null)"))
            strmap_set(&known_values, key, text_trim(value));
    }
    strmap_set(&known_values, prefix, "");
    return 0;
}

const char *setup_value(const struct cluster *cluster, const char *key, struct error *err)
{
    AUTO_FREE char *prefix = xasprintf("%s ", text_or(cluster->name, CLUSTER_LOCAL));
    AUTO_FREE char *full = xasprintf("%s%s", prefix, key);

    if (!strmap_get(&known_values, prefix) && ask_values(cluster, prefix, err) < 0)
        return NULL;
    return text_or(strmap_get(&known_values, full), "");
}

bool setup_has_wrapper(void)
{
    AUTO_FREE char *path = process_find("sbatch");
    AUTO_CLOSE int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    char start[2];

    return fd >= 0 && read(fd, start, 2) == 2 && memcmp(start, "#!", 2) == 0;
}

bool setup_may_rewrite(const struct cluster *cluster)
{
    const struct cluster local = cluster_named(cluster, CLUSTER_LOCAL);

    return setup_has_wrapper() || !text_same(setup_value(cluster, "JobSubmitPlugins", NULL), "") ||
           !text_same(setup_value(&local, "CliFilterPlugins", NULL), "");
}

int setup_accounting_rows(const struct cluster *cluster, struct strv *rows, struct error *err, ...)
{
    const struct cluster local = cluster_named(cluster, CLUSTER_LOCAL);
    const char *storage = setup_value(&local, "AccountingStorageType", err);
    AUTO(process) struct process sacctmgr = {0};
    va_list words;

    if (!storage)
        return -1;
    if (!text_ends(storage, "slurmdbd"))
        return 0;
    strv_push_all(&sacctmgr.argv, "sacctmgr", "--noheader", "--parsable2", "show", NULL);
    va_start(words, err);
    for (const char *word; (word = va_arg(words, const char *));)
        strv_push(&sacctmgr.argv, word);
    va_end(words);
    if (slurm_command_check(&sacctmgr, cluster->timeout, err) < 0)
        return -1;
    strv_split(rows, buf_text(&sacctmgr.output), "\n");
    return 0;
}

char *setup_account_selector(const struct cluster *cluster, const struct strmap *options)
{
    AUTO(strv) struct strv accounts = {0};
    AUTO_FREE char *user = slurm_command_user();

    if (strmap_get(options, "account"))
        strv_push(&accounts, strmap_get(options, "account"));
    else
        setup_accounting_rows(cluster, &accounts, NULL, "users", user, "format=DefaultAccount",
                              NULL);
    /* A user has a default on each cluster, and this is the local one's. */
    bool known =
        accounts.count == 1 && (strmap_get(options, "account") || !strmap_get(options, "clusters"));
    return known ? xasprintf("accounts=%s", accounts.items[0]) : NULL;
}

/* Those of each association that the job may get. One with no default and one QOS gives that. */
static int default_qos(const struct cluster *cluster, const struct strmap *options,
                       struct strv *names)
{
    AUTO(strv) struct strv rows = {0};
    AUTO_FREE char *user = slurm_command_user();
    AUTO_FREE char *account = setup_account_selector(cluster, options);

    if (setup_accounting_rows(cluster, &rows, NULL, "associations", user, "format=DefaultQOS,QOS",
                              account, NULL) < 0)
        return -1;
    VEC_EACH (row, &rows) {
        char *all = *row;
        const char *chosen = strsep(&all, "|");
        AUTO(strv) struct strv open = {0};

        strv_split(&open, text_or(chosen, text_or(all, "")), ",");
        strv_push(names, open.count == 1 ? open.items[0] : "normal");
    }
    return 0;
}

bool setup_qos_has_flag(const struct cluster *cluster, const struct strmap *options,
                        const char *flag)
{
    AUTO(strv) struct strv names = {0};
    AUTO(strv) struct strv rows = {0};

    strv_split(&names, text_or(strmap_get(options, "qos"), ""), ",");
    if (!names.count && default_qos(cluster, options, &names) < 0)
        return true;
    if (!names.count)
        strv_push(&names, "normal");
    AUTO_FREE char *list = strv_join(&names, ",");
    AUTO_FREE char *which = xasprintf("names=%s", list);
    if (setup_accounting_rows(cluster, &rows, NULL, "qos", which, "format=Flags", NULL) < 0)
        return true;
    VEC_EACH (row, &rows)
        if (strstr(*row, flag))
            return true;
    return false;
}

static void add_name(struct strv *names, const char *name)
{
    if (!strv_has(names, name))
        strv_push(names, name);
}

int setup_find_clusters(const struct cluster *cluster, const char *list, struct strv *names,
                        struct error *err)
{
    const struct cluster local = cluster_named(cluster, CLUSTER_LOCAL);
    AUTO(strv) struct strv wanted = {0};

    strv_split(&wanted, list, ",");
    VEC_EACH (name, &wanted) {
        const char *own =
            text_same(*name, CLUSTER_LOCAL) ? *name : setup_value(&local, "ClusterName", err);
        const char *found = CLUSTER_LOCAL;

        if (!own)
            return -1;
        if (strcasecmp(*name, own) != 0 && !known_clusters.count &&
            setup_accounting_rows(cluster, &known_clusters, err, "clusters", "format=Cluster",
                                  NULL) < 0)
            return -1;
        VEC_EACH (other, &known_clusters) {
            if (strcasecmp(*other, own) == 0)
                continue;
            if (strcasecmp(*name, "all") == 0)
                add_name(names, *other);
            else if (strcasecmp(*name, *other) == 0)
                found = *other;
        }
        add_name(names, found);
    }
    return 0;
}
