#include "sandbox/daemons.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

enum {
    START_SECONDS = 120,
    LOG_MAX = 1024 * 1024,
    QUOTED_LINES = 3
};

struct daemon {
    char *name; /* also of its log */
    pid_t pid;
};

struct startup {
    const struct layout *layout;
    int stop_fd;
    VEC(struct daemon) daemons;
};

static void startup_clear(struct startup *startup)
{
    VEC_EACH (daemon, &startup->daemons)
        free(daemon->name);
    free(startup->daemons.items);
}

/* An ordinary user's PATH often lacks the daemons' folder. */
static char *find_program(const char *name)
{
    static const char *const folders[] = {"/usr/local/sbin", "/usr/sbin", "/sbin", "/usr/libexec"};
    char *path = process_find(name);

    for (size_t i = 0; !path && i < COUNT_OF(folders); i++) {
        AUTO_FREE char *candidate = xasprintf("%s/%s", folders[i], name);

        path = process_find(candidate);
    }
    return path;
}

int daemons_check(const struct sandbox_options *options, struct error *err)
{
    static const struct {
        const char *program;
        const char *package;
        bool for_accounting;
    } needs[] = {
        {"munged", "munge"},
        {"slurmctld", "slurmctld"},
        {"slurmd", "slurmd"},
        {"sinfo", "slurm-client"},
        {"slurmdbd", "slurmdbd", true},
        {"mariadbd", "mariadb-server", true},
    };
    AUTO(buf) struct buf programs = {0};
    AUTO(buf) struct buf packages = {0};

    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        AUTO_FREE char *path = find_program(needs[i].program);

        if (path || (needs[i].for_accounting && !options->accounting))
            continue;
        buf_printf(&programs, "%s%s", programs.length ? ", " : "", needs[i].program);
        buf_printf(&packages, " %s", needs[i].package);
    }
    if (programs.length)
        return fail(err,
                    "the sandbox needs programs that are not installed: %s (on Debian and Ubuntu: "
                    "apt-get install%s)",
                    programs.data, packages.data);
    return 0;
}

static void exec_daemon(const struct startup *startup, const char *path, const struct strv *argv,
                        const char *log)
{
    AUTO_FREE char *database = layout_path(startup->layout, "mariadb.socket");
    AUTO_FREE char *preload = layout_path(startup->layout, "loopback.so");
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    int output = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    sigset_t none;

    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    /* Jobs would inherit what we ignore, and could not even trap it. */
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setenv("MYSQL_UNIX_PORT", database, 1);
    if (file_exists(preload))
        setenv("LD_PRELOAD", preload, 1);
    if (dup2(nothing, 0) >= 0 && dup2(output, 1) >= 0 && dup2(output, 2) >= 0 &&
        chdir(startup->layout->folder) == 0)
        execv(path, argv->items);
    _exit(127);
}

/* `line` is split at spaces, which the folder's name is free of. */
static int start(struct startup *startup, const char *name, const char *line, struct error *err)
{
    AUTO(strv) struct strv argv = {0};
    AUTO_FREE char *log = layout_path(startup->layout, "%s.log", name);

    strv_split(&argv, line, " ");
    char *path = find_program(argv.items[0]);
    if (!path)
        return fail(err, "cannot find the program '%s'", argv.items[0]);
    replace(&argv.items[0], path);
    pid_t pid = fork();
    if (pid == 0)
        exec_daemon(startup, path, &argv, log);
    if (pid < 0)
        return fail_errno(err, "cannot start '%s'", path);
    *VEC_PUSH(&startup->daemons) = (struct daemon){xstrdup(name), pid};
    return 0;
}

/* The folder is about to go, so the message must hold what the log says. */
static int fail_with_log(const struct startup *startup, const char *name, const char *what,
                         struct error *err)
{
    AUTO_FREE char *path = layout_path(startup->layout, "%s.log", name);
    AUTO(buf) struct buf log = {0};
    AUTO(buf) struct buf words = {0};
    AUTO(strv) struct strv lines = {0};

    file_read(path, LOG_MAX, &log, NULL);
    strv_split(&lines, buf_text(&log), "\n");
    for (size_t i = lines.count > QUOTED_LINES ? lines.count - QUOTED_LINES : 0; i < lines.count;
         i++)
        buf_printf(&words, "%s%s", words.length ? "; " : ": ", lines.items[i]);
    return fail(err, "the sandbox's %s %s%s", name, what, buf_text(&words));
}

/* Waits for `ready`, which is the work of the daemon `name`. */
static int await(const struct startup *startup, const char *name,
                 bool (*ready)(const struct layout *), struct error *err)
{
    struct pollfd stop = {.fd = startup->stop_fd, .events = POLLIN};
    double begin = clock_now();

    while (!ready(startup->layout)) {
        double waited = clock_now() - begin;

        VEC_EACH (daemon, &startup->daemons)
            if (waitpid(daemon->pid, NULL, WNOHANG) == daemon->pid)
                return fail_with_log(startup, daemon->name, "did not start", err);
        if (waited > START_SECONDS)
            return fail_with_log(startup, name, "did not get ready in time", err);
        if (poll(&stop, 1, waited < 1 ? 10 : 100) > 0)
            return fail(err, "the sandbox was interrupted while it started");
    }
    return 0;
}

static bool is_listening(int port)
{
    struct sockaddr_in address = loopback_address(port);
    AUTO_CLOSE int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

    return fd >= 0 && connect(fd, (struct sockaddr *)&address, sizeof(address)) == 0;
}

static bool has_file(const struct layout *layout, const char *name)
{
    AUTO_FREE char *path = layout_path(layout, "%s", name);

    return file_exists(path);
}

static bool munge_is_ready(const struct layout *layout)
{
    return has_file(layout, "munge.socket");
}

static bool database_is_ready(const struct layout *layout)
{
    return has_file(layout, "mariadb.socket");
}

static bool accounting_is_ready(const struct layout *layout)
{
    return is_listening(layout->accounting_port);
}

static bool controller_is_ready(const struct layout *layout)
{
    return is_listening(layout->controller_port);
}

/* A node's state is "unknown" until it has joined, and ends in '*' while it does not answer. */
static bool nodes_are_ready(const struct layout *layout)
{
    AUTO(process) struct process sinfo = {.timeout = 5};

    VEC_EACH (node, &layout->nodes)
        if (!is_listening(node->port))
            return false;
    strv_push_all(&sinfo.argv, "sinfo", "--all", "--noheader", "--Node", "--format=%T", NULL);
    strv_pushf(&sinfo.argv, "--nodes=cpu[1-%d],gpu[1-%zu]", LAYOUT_CPU_NODES,
               layout->nodes.count - LAYOUT_CPU_NODES);
    return process_check(&sinfo, NULL) == 0 && sinfo.output.length > 0 &&
           !strstr(sinfo.output.data, "unk") && !strchr(sinfo.output.data, '*');
}

static int run_line(const char *line, struct error *err)
{
    AUTO(process) struct process process = {.timeout = START_SECONDS};

    strv_split(&process.argv, line, " ");
    return process_check(&process, err);
}

static int start_munge(struct startup *startup, struct error *err)
{
    const char *folder = startup->layout->folder;
    /* --force, since munged wants its socket open to all users, and ours is for the owner. */
    AUTO_FREE char *line =
        xasprintf("munged --foreground --force --key-file=%s/munge.key --socket=%s/munge.socket "
                  "--pid-file=%s/munged.pid --seed-file=%s/munge.seed",
                  folder, folder, folder, folder);

    if (start(startup, "munged", line, err) < 0)
        return -1;
    return await(startup, "munged", munge_is_ready, err);
}

static int start_accounting(struct startup *startup, struct error *err)
{
    const struct layout *layout = startup->layout;
    AUTO_FREE char *settings = xasprintf("--defaults-file=%s/mariadb.conf", layout->folder);
    AUTO_FREE char *install = xasprintf("mariadb-install-db %s --skip-test-db --force", settings);
    AUTO_FREE char *server = xasprintf("mariadbd %s --user=%s", settings, layout->user);
    AUTO_FREE char *database = layout_path(layout, "mariadb/slurm_acct_db");
    AUTO_FREE char *add_user =
        xasprintf("sacctmgr --immediate add user %s account=ci", layout->user);

    /* slurmdbd would make its database, but with MariaDB 11.8 its connection is then of no use. */
    if (run_line(install, err) < 0 || dir_make(database, 0700, err) < 0 ||
        start(startup, "mariadbd", server, err) < 0 ||
        await(startup, "mariadbd", database_is_ready, err) < 0 ||
        start(startup, "slurmdbd", "slurmdbd -D", err) < 0 ||
        await(startup, "slurmdbd", accounting_is_ready, err) < 0 ||
        run_line("sacctmgr --immediate add cluster sandbox", err) < 0 ||
        run_line("sacctmgr --immediate add account ci", err) < 0)
        return -1;
    return run_line(add_user, err);
}

static int start_slurm(struct startup *startup, struct error *err)
{
    /* A node that finds no controller tries again only a second later. */
    if (start(startup, "slurmctld", "slurmctld -D", err) < 0 ||
        await(startup, "slurmctld", controller_is_ready, err) < 0)
        return -1;
    VEC_EACH (node, &startup->layout->nodes) {
        AUTO_FREE char *name = xasprintf("slurmd-%s", node->name);
        AUTO_FREE char *line = xasprintf("slurmd -D -N %s", node->name);

        if (start(startup, name, line, err) < 0)
            return -1;
    }
    return await(startup, "slurmctld", nodes_are_ready, err);
}

int daemons_start(const struct layout *layout, int stop_fd, struct error *err)
{
    AUTO(startup) struct startup startup = {.layout = layout, .stop_fd = stop_fd};

    if (start_munge(&startup, err) < 0 ||
        (layout->options->accounting && start_accounting(&startup, err) < 0))
        return -1;
    return start_slurm(&startup, err);
}
