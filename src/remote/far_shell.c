/* A child does what `shell` does on the cluster itself, on a terminal or pipes of our making: sshd
 * gives a restricted key no terminal. We carry their bytes. */
#include "remote/far_shell.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/say.h"
#include "launch/shell.h"
#include "remote/tunnel.h"

/* Both ends of each stream; -1 for none. */
struct ends {
    int ours[TUNNEL_STREAMS];
    int childs[TUNNEL_STREAMS];
};

static void close_all(const int fds[TUNNEL_STREAMS])
{
    for (int i = 0; i < TUNNEL_STREAMS; i++)
        close_indirect(&fds[i]);
}

static int open_terminal(struct ends *ends)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);

    ends->ours[STDIN_FILENO] = master;
    if (master < 0 || grantpt(master) < 0 || unlockpt(master) < 0 ||
        (ends->ours[STDOUT_FILENO] = fcntl(master, F_DUPFD_CLOEXEC, 0)) < 0)
        return -1;
    for (int i = 0; i < TUNNEL_STREAMS; i++)
        if ((ends->childs[i] = open(ptsname(master), O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
            return -1;
    return 0;
}

static int open_pipes(struct ends *ends)
{
    for (int i = 0; i < TUNNEL_STREAMS; i++) {
        int pair[2];

        if (pipe2(pair, O_CLOEXEC) < 0)
            return -1;
        ends->ours[i] = pair[i == STDIN_FILENO];
        ends->childs[i] = pair[i != STDIN_FILENO];
    }
    return 0;
}

static _Noreturn void become_shell(struct session *session, const struct ends *ends)
{
    struct error err;

    prctl(PR_SET_PDEATHSIG, SIGTERM);
    setsid();
    for (int i = 0; i < TUNNEL_STREAMS; i++)
        dup2(ends->childs[i], i);
    if (session->call.shell.terminal)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    close_all(ends->ours);
    close_all(ends->childs);
    close(session->link.in);
    close(session->link.out);
    say_divert(NULL);
    int status = shell_open(&session->context, &session->call.shell, &err);
    if (status < 0)
        say("%s", err.text);
    _exit(status < 0 ? EXIT_USAGE : status);
}

static void set_window(int terminal, const struct frame *frame)
{
    AUTO_FREE char *text = xstrndup(frame->bytes, frame->length);
    char *columns = text;
    long rows = text_count(strsep(&columns, " "));
    struct winsize size = {(unsigned short)rows, (unsigned short)text_count(columns)};

    if (rows != UNKNOWN && text_count(columns) != UNKNOWN)
        ioctl(terminal, TIOCSWINSZ, &size);
}

/* Returns whether there may be more of the child's output. */
static bool relay(struct session *session, struct tunnel *tunnel, pid_t child)
{
    bool busy = tunnel_move(tunnel, 0.05);
    struct frame frame;

    while (tunnel_next(tunnel, &frame)) {
        if (frame.type == FRAME_WINDOW)
            set_window(tunnel->streams[STDOUT_FILENO].fd, &frame);
        else if (frame.type == FRAME_CANCEL && child)
            kill(child, SIGTERM);
    }
    if (clock_now() - session->link.heard_at > session->patience)
        session->link.ended = true;
    return busy;
}

/* Returns the child's status. */
static int attend(struct session *session, struct tunnel *tunnel, pid_t child)
{
    int status = 0;

    while (waitpid(child, &status, WNOHANG) == 0) {
        relay(session, tunnel, child);
        if (!session_is_over(session))
            continue;
        kill(child, SIGTERM);
        tunnel_clear(tunnel); /* or it might wait to be read */
        TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
        break;
    }
    while (!session_is_over(session) && relay(session, tunnel, 0))
        continue;
    return process_status(status);
}

int far_shell(struct session *session, struct error *err)
{
    const struct shell_request *request = &session->call.shell;
    struct ends ends = {{-1, -1, -1}, {-1, -1, -1}};
    AUTO(tunnel) struct tunnel tunnel = {0};

    if (request->lease < 1)
        return fail_as(err, ERROR_INPUT, "the near side has sent no lease");
    session->patience = silence_limit(request->lease);
    heartbeat_stop(STEAL(session->pings)); /* the child must have no threads */
    pid_t child = (request->terminal ? open_terminal : open_pipes)(&ends) < 0 ? -1 : fork();
    if (child == 0)
        become_shell(session, &ends);
    tunnel_open(&tunnel, &session->link, ends.ours, false);
    if (child < 0)
        fail_errno(err, "cannot start the shell");
    close_all(ends.childs);
    if (child < 0)
        return -1;
    for (int i = 0; i < TUNNEL_STREAMS; i++)
        fcntl(ends.ours[i], F_SETFL, O_NONBLOCK);
    return attend(session, &tunnel, child);
}
