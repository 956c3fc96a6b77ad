/* Three processes take part. The caller only passes signals on. Its child, the supervisor, is the
 * parent of the daemons and of the command, and stands in a session of its own, so that it is still
 * there to clean up when the caller or its whole group is killed. The command stays in the caller's
 * group and keeps its terminal. */
#include "sandbox/sandbox.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descendants.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/process.h"
#include "sandbox/daemons.h"
#include "sandbox/files.h"

enum {
    EXIT_CANNOT_RUN = 126,
    EXIT_NOT_FOUND = 127,
    EXIT_SIGNALLED = 128
};

struct sandbox {
    const struct layout *layout;
    const struct strv *command;
    sigset_t original_mask;
    int signals; /* a signalfd, which tells each process of its own */
    int channel; /* to the supervisor go signals' numbers; back comes an error's text */
};

/* A signal for the command. */
struct message {
    int number;
    bool from_terminal; /* then the whole foreground group has had it */
};

void sandbox_options_clear(struct sandbox_options *options)
{
    strv_clear(&options->conf);
}

static void exec_command(const struct sandbox *sandbox, int gate)
{
    char go;

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (read(gate, &go, 1) != 1)
        _exit(EXIT_CANNOT_RUN);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &sandbox->original_mask, NULL);
    execvp(sandbox->command->items[0], sandbox->command->items);
    int cause = errno;
    notify(&sandbox->layout->options->notifier, "cannot run '%s': %s", sandbox->command->items[0],
           strerror(cause));
    _exit(cause == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN);
}

/* Sleeps until the channel can be read, which gives false, or until a signal comes. */
static bool next_signal(const struct sandbox *sandbox, struct signalfd_siginfo *info)
{
    struct pollfd sources[] = {{.fd = sandbox->signals, .events = POLLIN},
                               {.fd = sandbox->channel, .events = POLLIN}};

    TEMP_FAILURE_RETRY(poll(sources, COUNT_OF(sources), -1));
    return sources[0].revents && read(sandbox->signals, info, sizeof(*info)) == sizeof(*info);
}

static int follow_command(const struct sandbox *sandbox, pid_t command)
{
    for (;;) {
        struct signalfd_siginfo info;
        struct message message;
        pid_t ended;
        int status;

        while ((ended = waitpid(-1, &status, WNOHANG)) > 0)
            if (ended == command)
                return process_status(status);
        if (next_signal(sandbox, &info))
            continue;
        if (read(sandbox->channel, &message, sizeof(message)) != sizeof(message))
            return EXIT_SIGNALLED + SIGKILL;
        if (!message.from_terminal)
            kill(command, message.number);
    }
}

static void announce(const struct layout *layout)
{
    size_t nodes = layout->nodes.count - LAYOUT_CPU_NODES;
    size_t gpus = layout->gpus.count;
    bool real = layout->options->real_gpus;

    notify(&layout->options->notifier,
           "sandbox is up: partition cpu has %d nodes; v100 has %zu with %zu %s GPU%s%s%s",
           LAYOUT_CPU_NODES, nodes, gpus, real ? "real" : "stand-in", gpus == 1 ? "" : "s",
           nodes == 1 ? "" : " each",
           real ? "" : " (scheduled like real ones, but no use to CUDA)");
}

static int supervise(const struct sandbox *sandbox, struct error *err)
{
    struct message message;
    int gate[2];

    descendants_adopt_orphans();
    files_set_environment(sandbox->layout);
    /* The command is made now, while we are still in the caller's group, and waits at the gate. */
    pid_t command = pipe2(gate, O_CLOEXEC) < 0 ? -1 : fork();
    if (command < 0)
        return fail_errno(err, "cannot start the sandbox");
    if (command == 0) {
        close(gate[1]);
        close(sandbox->channel);
        exec_command(sandbox, gate[0]);
    }
    setsid();
    prctl(PR_SET_NAME, "sandbox-keeper");

    bool up = files_write(sandbox->layout, err) == 0 &&
              daemons_start(sandbox->layout, sandbox->channel, err) == 0 &&
              files_choose_mpi(sandbox->layout, err) == 0;
    if (recv(sandbox->channel, &message, sizeof(message), MSG_DONTWAIT) == sizeof(message))
        return EXIT_SIGNALLED + message.number;
    if (!up)
        return -1;
    announce(sandbox->layout);
    fd_write(gate[1], "", 1);
    return follow_command(sandbox, command);
}

static void remove_all(const struct layout *layout)
{
    descendants_kill();
    dir_remove(layout->folder, NULL);
}

static void supervisor_main(const struct sandbox *sandbox)
{
    struct error err = {0};
    int status = supervise(sandbox, &err);

    remove_all(sandbox->layout);
    if (status < 0)
        fd_write(sandbox->channel, err.text, strlen(err.text));
    _exit(status);
}

static int follow_supervisor(const struct sandbox *sandbox, pid_t supervisor, struct error *err)
{
    AUTO(buf) struct buf failure = {0};
    struct signalfd_siginfo info;
    int status = 0;

    while (next_signal(sandbox, &info)) {
        int number = (int)info.ssi_signo;
        /* A terminal that hangs up tells the session's leader alone. */
        struct message message = {number, info.ssi_code == SI_KERNEL && number != SIGHUP};

        if (number != SIGCHLD)
            fd_write(sandbox->channel, &message, sizeof(message));
    }
    fd_read(sandbox->channel, sizeof(err->text), &failure);
    waitpid(supervisor, &status, 0);
    return failure.length ? fail(err, "%s", failure.data) : process_status(status);
}

static void block_signals(struct sandbox *sandbox)
{
    static const int passed[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
    sigset_t set;

    sigemptyset(&set);
    sigaddset(&set, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(passed); i++) {
        struct sigaction action;

        /* As under nohup. A blocked signal would be delivered to us although it is ignored. */
        if (passed[i] != SIGHUP ||
            (sigaction(SIGHUP, NULL, &action) == 0 && action.sa_handler != SIG_IGN))
            sigaddset(&set, passed[i]);
    }
    sigprocmask(SIG_BLOCK, &set, &sandbox->original_mask);
    sandbox->signals = signalfd(-1, &set, SFD_CLOEXEC);
}

static int run_supervisor(struct sandbox *sandbox, struct error *err)
{
    int ends[2];

    if (sandbox->signals < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return fail_errno(err, "cannot start the sandbox");
    pid_t supervisor = fork();
    AUTO_CLOSE int channel = ends[supervisor == 0];
    close_indirect(&ends[supervisor != 0]);
    sandbox->channel = channel;
    if (supervisor == 0)
        supervisor_main(sandbox);
    if (supervisor < 0)
        return fail_errno(err, "cannot start the sandbox");
    return follow_supervisor(sandbox, supervisor, err);
}

int sandbox_run(const struct sandbox_options *options, const struct strv *command,
                struct error *err)
{
    AUTO(layout) struct layout layout = {0};
    struct sandbox sandbox = {.layout = &layout, .command = command};
    int status = -1;

    block_signals(&sandbox);
    if (daemons_check(options, err) == 0 && layout_make(&layout, options, err) == 0) {
        /* If it is the supervisor that is killed, its work falls to us. */
        descendants_adopt_orphans();
        status = run_supervisor(&sandbox, err);
        remove_all(&layout);
    }
    close_indirect(&sandbox.signals);
    return status;
}
