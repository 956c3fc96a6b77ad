#include "base/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/text.h"

enum {
    ERRORS_MAX = 64 * 1024,
    OUTPUT_MAX = 64 * 1024 * 1024
};

static bool is_program(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

char *process_find(const char *name)
{
    AUTO(strv) struct strv folders = {0};

    if (strchr(name, '/'))
        return is_program(name) ? path_absolute(name) : NULL;
    strv_split(&folders, text_or(getenv("PATH"), "/usr/bin:/bin"), ":");
    VEC_EACH (folder, &folders) {
        AUTO_FREE char *path = path_join(*folder, name);

        if (is_program(path))
            return path_absolute(path);
    }
    return NULL;
}

int process_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

/* Only calls that are safe after fork() in a process with threads. */
static void become(const struct process *process, const char *path, int output, int errors,
                   pid_t parent)
{
    int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    if (getppid() == parent && dup2(nothing, 0) >= 0 && dup2(output, 1) >= 0 &&
        dup2(errors, 2) >= 0 && (!process->folder || chdir(process->folder) == 0))
        execve(path, process->argv.items, process->env.count ? process->env.items : environ);
    const char *cause = strerror(errno);
    fd_write(2, cause, strlen(cause));
    _exit(127);
}

/* Returns whether anything was read. */
static bool collect(struct pollfd *stream, struct buf *into, size_t max)
{
    char chunk[16384];

    if (stream->fd < 0 || !stream->revents)
        return false;
    ssize_t got = read(stream->fd, chunk, sizeof(chunk));
    if (got > 0 && into->length <= max)
        buf_add(into, chunk, (size_t)got);
    else if (got == 0)
        stream->fd = -1;
    return got > 0;
}

/* Fails when we give up on it. A child's own children may keep its streams open, so its exit
 * counts, not their end. */
static int supervise(struct process *process, pid_t pid, int output, int errors, int signals,
                     struct error *err)
{
    const char *name = process->argv.items[0];
    struct pollfd streams[] = {{.fd = output, .events = POLLIN}, {.fd = errors, .events = POLLIN}};
    size_t max = process->max_output ? process->max_output : OUTPUT_MAX;
    double start = clock_now();
    bool exited = false;
    bool told = false;
    int status;

    for (;;) {
        bool open = streams[0].fd >= 0 || streams[1].fd >= 0;
        bool got = false;

        if (!open && !exited)
            clock_sleep(0.0002 + (clock_now() - start > 1 ? 0.02 : 0));
        if (open && poll(streams, 2, exited ? 0 : 50) > 0) {
            got = collect(&streams[0], &process->output, max);
            got |= collect(&streams[1], &process->errors, ERRORS_MAX);
        }
        if (process->output.length > max)
            return fail_as(err, ERROR_TOO_LARGE, "'%s' printed too much", name);
        if (exited && !got)
            return 0;
        if (!exited && waitpid(pid, &status, WNOHANG) == pid) {
            process->status = process_status(status);
            exited = true;
        } else if (process->interruptible && signals_count() != signals) {
            return fail_as(err, ERROR_STOPPED, "'%s' was interrupted", name);
        } else if (process->timeout > 0 && clock_now() - start > process->timeout) {
            return fail_as(err, ERROR_TIMEOUT, "'%s' did not finish in %s", name,
                           duration_text(process->timeout).text);
        } else if (!exited && !told && process->stop.is_asked &&
                   process->stop.is_asked(process->stop.context)) {
            told = kill(pid, SIGTERM) == 0;
        }
    }
}

static pid_t spawn(const struct process *process, int output, int errors, struct error *err)
{
    const char *name = process->argv.items[0];
    AUTO_FREE char *path = process_find(text_or(process->program, name));
    pid_t parent = getpid();

    if (!path)
        return fail_as(err, ERROR_MISSING, "cannot find the program '%s'", name);
    pid_t pid = fork();
    if (pid == 0)
        become(process, path, output, errors, parent);
    if (pid < 0)
        return fail_errno(err, "cannot start '%s'", name);
    setpgid(pid, pid);
    return pid;
}

pid_t process_start(const struct process *process, const char *log, struct error *err)
{
    AUTO_CLOSE int fd = open(log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

    return fd < 0 ? fail_errno(err, "cannot write '%s'", log) : spawn(process, fd, fd, err);
}

int process_run(struct process *process, struct error *err)
{
    int signals = signals_count();
    int output[2] = {-1, -1};
    int errors[2] = {-1, -1};
    pid_t pid = -1;

    process->status = -1;
    buf_truncate(&process->output, 0);
    buf_truncate(&process->errors, 0);
    if (pipe2(output, O_CLOEXEC) == 0 && pipe2(errors, O_CLOEXEC) == 0)
        pid = spawn(process, output[1], errors[1], err);
    else
        fail_errno(err, "cannot start '%s'", process->argv.items[0]);
    close_indirect(&output[1]);
    close_indirect(&errors[1]);
    AUTO_CLOSE int output_end = output[0];
    AUTO_CLOSE int errors_end = errors[0];
    if (pid < 0)
        return -1;

    if (supervise(process, pid, output_end, errors_end, signals, err) == 0)
        return 0;
    kill(-pid, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
    return -1;
}

int process_check(struct process *process, struct error *err)
{
    if (process_run(process, err) < 0)
        return -1;
    if (process->status == 0)
        return 0;
    AUTO_FREE char *words = text_trim(text_line(buf_text(&process->errors), 1000));
    return fail(err, "'%s' exited with %d%s%s", process->argv.items[0], process->status,
                *words ? ": " : "", words);
}

void process_clear(struct process *process)
{
    strv_clear(&process->argv);
    strv_clear(&process->env);
    buf_clear(&process->output);
    buf_clear(&process->errors);
}

/* "HOST BOOT PID-NAMESPACE PID START", or NULL when no such process runs. */
static char *identity_of(long pid)
{
    enum {
        START_FIELD = 19
    }; /* in /proc/PID/stat, counted from the state */
    AUTO_FREE char *path = xasprintf("/proc/%ld/stat", pid);
    AUTO(buf) struct buf line = {0};
    AUTO(buf) struct buf boot = {0};
    AUTO(strv) struct strv fields = {0};
    struct stat space = {0};
    char host[256] = "";

    if (file_read(path, 4096, &line, NULL) < 0 || !strrchr(buf_text(&line), ')'))
        return NULL;
    strv_split(&fields, strrchr(line.data, ')') + 1, " ");
    if (fields.count <= START_FIELD || text_same(fields.items[0], "Z"))
        return NULL;
    gethostname(host, sizeof(host) - 1);
    file_read("/proc/sys/kernel/random/boot_id", 64, &boot, NULL);
    stat("/proc/self/ns/pid", &space);
    return xasprintf("%s %.36s %lu %ld %s", text_or(host, "-"), text_or(boot.data, "-"),
                     (unsigned long)space.st_ino, pid, fields.items[START_FIELD]);
}

char *process_identity(void)
{
    char *identity = identity_of(getpid());

    return identity ? identity : xstrdup("unknown");
}

enum liveness process_liveness(const char *identity)
{
    AUTO_FREE char *own = process_identity();
    AUTO(strv) struct strv ours = {0};
    AUTO(strv) struct strv theirs = {0};

    strv_split(&ours, own, " ");
    strv_split(&theirs, identity, " \n");
    if (ours.count != 5 || theirs.count != 5 || !text_same(ours.items[0], theirs.items[0]))
        return PROCESS_ELSEWHERE;
    if (!text_same(ours.items[1], theirs.items[1]))
        return PROCESS_GONE;
    if (!text_same(ours.items[2], theirs.items[2]))
        return PROCESS_ELSEWHERE;
    AUTO_FREE char *now = identity_of(text_count(theirs.items[3]));
    AUTO_FREE char *then = strv_join(&theirs, " ");
    return text_same(now, then) ? PROCESS_ALIVE : PROCESS_GONE;
}

bool process_holds(const char *identity, const char *path, double patience)
{
    enum liveness liveness = process_liveness(identity);

    return liveness == PROCESS_ELSEWHERE ? file_age(path) < patience : liveness == PROCESS_ALIVE;
}
