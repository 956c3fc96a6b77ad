#include "sandbox/files.h"

#include <limits.h>
#include <netdb.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/install.h"
#include "base/process.h"
#include "base/random.h"
#include "base/template.h"
#include "base/text.h"
#include "sandbox/conf.h"

enum {
    ANSWER_SECONDS = 30,
    CONF_MAX = 16 * 1024 * 1024
};

static bool belongs_to_slurm(const char *variable)
{
    static const char *const prefixes[] = {
        "SLURM_",   "SLURMD_",   "SBATCH_", "SRUN_",  "SALLOC_", "SACCT_", "SACCTMGR_",
        "SCANCEL_", "SCONTROL_", "SQUEUE_", "SINFO_", "PMI_",    "PMIX_",
    };

    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts(variable, prefixes[i]))
            return !text_starts(variable, "SLURM_CI_");
    return false;
}

void files_set_environment(const struct layout *layout)
{
    AUTO(strv) struct strv foreign = {0};
    AUTO_FREE char *conf = layout_path(layout, "slurm.conf");
    AUTO_FREE char *site = layout_path(layout, "site.yml");
    const char *outer = getenv("SLURM_CI_SANDBOX");
    const char *chosen = getenv("SLURM_CI_CONFIG");

    for (char **variable = environ; *variable; variable++)
        if (belongs_to_slurm(*variable))
            strv_push_owned(&foreign, xstrndup(*variable, strcspn(*variable, "=")));
    VEC_EACH (name, &foreign)
        unsetenv(*name);
    /* The user's usual site file describes another cluster. */
    if (!chosen || !*chosen || (outer && path_below(chosen, outer)))
        setenv("SLURM_CI_CONFIG", site, 1);
    setenv("SLURM_CONF", conf, 1);
    setenv("SLURM_CI_SANDBOX", layout->folder, 1);
}

/* Looks the name up the way Slurm does. */
static bool is_loopback(const char *name, int family)
{
    struct addrinfo hints = {.ai_family = family, .ai_flags = AI_ADDRCONFIG};
    struct addrinfo *found = NULL;

    if (getaddrinfo(name, NULL, &hints, &found) != 0)
        return false;
    bool is = found->ai_family == AF_INET &&
              ((struct sockaddr_in *)found->ai_addr)->sin_addr.s_addr == htonl(INADDR_LOOPBACK);
    freeaddrinfo(found);
    return is;
}

/* Slurm can be told to listen on the address of the host's name, and on no other single one. Where
 * that is not 127.0.0.1 the daemons get a library instead: a copy, since LD_PRELOAD cannot spell
 * every path. */
static int keep_on_loopback(const struct layout *layout, struct strmap *values, struct error *err)
{
    AUTO_FREE char *library = install_libexec("sandbox-loopback.so");
    AUTO_FREE char *copy = layout_path(layout, "loopback.so");
    AUTO(strv) struct strv settings = {0};
    /* On a machine with no network, even 127.0.0.1 is found only if any family will do. */
    int family = is_loopback("127.0.0.1", AF_INET) ? AF_INET : AF_UNSPEC;
    char host[HOST_NAME_MAX + 1] = "";

    if (!is_loopback("127.0.0.1", family))
        return fail(err, "Slurm cannot use 127.0.0.1 on a machine whose network has IPv6 alone; as "
                         "root, run 'ip address add 127.0.0.2/8 dev lo'");
    if (family == AF_UNSPEC)
        strv_push(&settings, "EnableIPv6");
    gethostname(host, sizeof(host) - 1);
    if (is_loopback(host, family))
        strv_push(&settings, "NoInAddrAny,NoCtldInAddrAny");
    else if (file_copy(library, copy, err) < 0)
        return fail_context(err, "cannot keep the sandbox off the network");

    AUTO_FREE char *list = strv_join(&settings, ",");
    AUTO_FREE char *line = xasprintf("%s%s", *list ? "CommunicationParameters=" : "", list);
    strmap_set(values, "LISTEN", line);
    return 0;
}

static int write_file(const struct layout *layout, const char *name, const char *text,
                      struct error *err)
{
    AUTO_FREE char *path = layout_path(layout, "%s", name);

    if (file_replace(path, text, err) < 0)
        return -1;
    if (text_starts(text, "#!") && chmod(path, 0700) < 0)
        return fail_errno(err, "cannot make '%s' executable", path);
    return 0;
}

static int write_template(const struct layout *layout, const char *name,
                          const struct strmap *values, struct error *err)
{
    AUTO_FREE char *source = xasprintf("sandbox/%s", name);
    AUTO(buf) struct buf text = {0};

    template_render(&text, source, values);
    return write_file(layout, name, buf_text(&text), err);
}

/* Writes `text` and the lines of `more` as slurm.conf. */
static int write_lines(const struct layout *layout, const struct buf *text, const char *more,
                       struct error *err)
{
    AUTO(strv) struct strv given = {0};
    AUTO(strv) struct strv lines = {0};

    strv_split(&given, buf_text(text), "\n");
    strv_split(&given, more, "\n");
    VEC_EACH (line, &given)
        conf_overlay(&lines, *line);
    strv_push(&lines, "");
    AUTO_FREE char *conf = strv_join(&lines, "\n");
    return write_file(layout, "slurm.conf", conf, err);
}

static int write_slurm_conf(const struct layout *layout, const struct strmap *values,
                            struct error *err)
{
    AUTO(buf) struct buf text = {0};
    AUTO_FREE char *more = strv_join(&layout->options->conf, "\n");

    template_render(&text, "sandbox/slurm.conf", values);
    if (layout->options->accounting)
        template_render(&text, "sandbox/accounting.conf", values);
    VEC_EACH (node, &layout->nodes) {
        buf_printf(&text, "NodeName=%s NodeHostname=localhost NodeAddr=127.0.0.1 Port=%d",
                   node->name, node->port);
        if (node->has_gpus)
            buf_printf(&text, " Gres=gpu:v100:%zu", layout->gpus.count);
        buf_putc(&text, '\n');
    }
    return write_lines(layout, &text, more, err);
}

/* Slurm tells GPUs apart by their files' names, and numbers them by those. */
static int make_nodes(const struct layout *layout, struct error *err)
{
    for (size_t i = 0; i < layout->gpus.count; i++) {
        AUTO_FREE char *link = layout_path(layout, "nvidia%zu", i);

        if (symlink(layout->gpus.items[i], link) < 0)
            return fail_errno(err, "cannot make '%s'", link);
    }
    VEC_EACH (node, &layout->nodes) {
        AUTO_FREE char *scratch = layout_path(layout, "%s/tmp", node->name);

        if (dir_make(scratch, 0700, err) < 0)
            return -1;
    }
    return 0;
}

/* On a cgroup v2 host slurmd asks systemd for a scope, which only root gets, although we use no
 * cgroup. Before 24.05 the way out is to name version 1, which does nothing until it is used. */
static const char *cgroup_conf(void)
{
    AUTO(process) struct process sinfo = {.timeout = ANSWER_SECONDS};

    strv_push_all(&sinfo.argv, "sinfo", "--version", NULL);
    process_run(&sinfo, NULL);
    const char *words = buf_text(&sinfo.output);
    const char *version = words + strcspn(words, "0123456789");

    if (strverscmp(version, "24.05") >= 0)
        return "CgroupPlugin=disabled\n";
    return strverscmp(version, "21.08") >= 0 ? "CgroupPlugin=cgroup/v1\n" : "";
}

static void set_number(struct strmap *values, const char *key, size_t number)
{
    AUTO_FREE char *text = xasprintf("%zu", number);

    strmap_set(values, key, text);
}

int files_write(const struct layout *layout, struct error *err)
{
    static const char *const templates[] = {"gres.conf", "slurmdbd.conf", "mariadb.conf",
                                            "site.yml", "task-prolog.sh"};
    AUTO(strmap) struct strmap values = {0};
    AUTO_FREE char *key = random_token(128);

    strmap_set(&values, "FOLDER", layout->folder);
    strmap_set(&values, "USER", layout->user);
    strmap_set(&values, "GPUS", layout->options->real_gpus ? "real" : "stand-in");
    set_number(&values, "CONTROLLER_PORT", (size_t)layout->controller_port);
    set_number(&values, "ACCOUNTING_PORT", (size_t)layout->accounting_port);
    set_number(&values, "CPU_NODES", LAYOUT_CPU_NODES);
    set_number(&values, "GPU_NODES", layout->nodes.count - LAYOUT_CPU_NODES);
    set_number(&values, "LAST_GPU", layout->gpus.count - 1);

    if (keep_on_loopback(layout, &values, err) < 0)
        return -1;
    for (size_t i = 0; i < COUNT_OF(templates); i++)
        if (write_template(layout, templates[i], &values, err) < 0)
            return -1;
    if (make_nodes(layout, err) < 0 || write_file(layout, "munge.key", key, err) < 0 ||
        write_slurm_conf(layout, &values, err) < 0)
        return -1;
    /* Last, since without a slurm.conf Slurm does not even tell its version. */
    return write_file(layout, "cgroup.conf", cgroup_conf(), err);
}

int files_choose_mpi(const struct layout *layout, struct error *err)
{
    AUTO(process) struct process srun = {.timeout = ANSWER_SECONDS};
    AUTO_FREE char *path = layout_path(layout, "slurm.conf");
    AUTO(buf) struct buf conf = {0};

    /* Only an srun that is about to ask for nodes loads the plugin. This one then gets none. */
    strv_push_all(&srun.argv, "srun", "--test-only", "--partition=-", "true", NULL);
    process_run(&srun, NULL);
    if (!strstr(buf_text(&srun.errors), "MPI type 'pmix'"))
        return 0;
    return file_read(path, CONF_MAX, &conf, err) < 0
               ? -1
               : write_lines(layout, &conf, "MpiDefault=none", err);
}
