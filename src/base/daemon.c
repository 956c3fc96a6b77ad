/* A process cannot clean up after its own SIGKILL, so there are two. The keeper leads the session,
 * adopts orphans and does nothing but wait for its child, which does the work. */
#include "base/daemon.h"

#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/descendants.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"

/* Anything else on the pipe is the text of an error. */
static const char READY[] = "+";

static int detach(int kept, struct error *err)
{
    AUTO(strv) struct strv names = {0};

    if (dir_list("/proc/self/fd", &names, err) < 0)
        return -1;
    VEC_EACH (name, &names)
        if (text_count(*name) != kept)
            close((int)text_count(*name));
    if (setsid() < 0 || chdir("/") < 0 || open("/dev/null", O_RDWR) != 0 || dup2(0, 1) < 0 ||
        dup2(0, 2) < 0)
        return fail_errno(err, "cannot leave the session");
    return 0;
}

static _Noreturn void keep(pid_t worker)
{
    int status = 0;
    pid_t ended;

    /* Whoever ends our processes by their name, or asks them all to stop, leaves this one. */
    prctl(PR_SET_NAME, "daemon-keeper");
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    signal(SIGINT, SIG_IGN);
    do
        ended = wait(&status);
    while (ended >= 0 && ended != worker);
    if (status != 0)
        descendants_kill();
    _exit(0);
}

/* Returns in the worker alone, unless it fails. */
static int fork_worker(struct daemon *daemon, struct error *err)
{
    if (detach(daemon->starter, err) < 0)
        return -1;
    descendants_adopt_orphans();
    daemon->keeper = process_identity();
    pid_t worker = fork();
    if (worker <= 0)
        return worker < 0 ? fail_errno(err, "cannot start a process") : 0;
    close(daemon->starter);
    keep(worker);
}

int daemon_start(int (*work)(struct daemon *daemon, void *context, struct error *err),
                 void *context, struct error *err)
{
    AUTO(buf) struct buf answer = {0};
    int ends[2] = {-1, -1};
    pid_t keeper = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();

    if (keeper == 0) {
        struct daemon daemon = {.starter = ends[1]};
        struct error why;

        if (fork_worker(&daemon, &why) < 0 || work(&daemon, context, &why) < 0)
            fd_write(daemon.starter, why.text, strlen(why.text));
        _exit(0);
    }
    close_indirect(&ends[1]);
    AUTO_CLOSE int pipe_end = ends[0];
    if (keeper < 0 || fd_read(pipe_end, sizeof(err->text), &answer) < 0)
        return fail_errno(err, "cannot start a process");
    if (text_same(answer.data, READY))
        return 0;
    return fail(err, "%s", text_or(answer.data, "the background process ended as it started"));
}

void daemon_ready(struct daemon *daemon)
{
    fd_write(daemon->starter, READY, strlen(READY));
    close_indirect(&daemon->starter);
}
