#include "launch/shell_output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <termios.h>
#include <unistd.h>

#include "base/file.h"

enum {
    STREAMS = 2,
    CHUNK = 64 * 1024
};

static void close_end(int *fd)
{
    close_indirect(fd);
    *fd = -1;
}

/* Returns whether the size has changed. */
static bool copy_size(int master)
{
    struct winsize ours = {0};
    struct winsize its = {0};

    return ioctl(STDOUT_FILENO, TIOCGWINSZ, &ours) == 0 && ioctl(master, TIOCGWINSZ, &its) == 0 &&
           memcmp(&ours, &its, sizeof(ours)) != 0 && ioctl(master, TIOCSWINSZ, &ours) == 0;
}

/* srun takes the size for --pty from its standard output, so a pipe will not do. */
static int open_terminal(int ends[2])
{
    struct termios modes;

    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0 || grantpt(ends[0]) < 0 || unlockpt(ends[0]) < 0 ||
        (ends[1] = open(ptsname(ends[0]), O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0 ||
        tcgetattr(ends[1], &modes) < 0)
        return -1;
    copy_size(ends[0]);
    cfmakeraw(&modes);
    return tcsetattr(ends[1], TCSANOW, &modes);
}

int shell_output_open(struct shell_output *output, const struct secrets *secrets, bool is_terminal)
{
    *output = (struct shell_output){secrets, is_terminal, -1, {{{-1, -1}}, {{-1, -1}}}};
    int *out = output->streams[0].ends;

    if (!secrets_any(secrets))
        return 0;
    if ((is_terminal ? open_terminal(out) : pipe2(out, O_CLOEXEC)) < 0)
        return -1;
    return pipe2(output->streams[1].ends, O_CLOEXEC);
}

void shell_output_connect(struct shell_output *output, pid_t child)
{
    output->child = child;
    for (int i = 0; i < STREAMS; i++) {
        int *end = &output->streams[i].ends[1];

        if (child == 0 && *end >= 0)
            dup2(*end, STDOUT_FILENO + i);
        close_end(end);
    }
}

/* Where our reader has gone, so has the child's. */
static void pass_on(struct shell_output *output, int number, bool goes_on)
{
    struct shell_stream *stream = &output->streams[number];
    struct buf *seen = &stream->seen;
    struct passage passage = {seen->data, seen->length, stream->passed, seen->length, goes_on};
    AUTO(buf) struct buf masked = {0};

    if (stream->passed == seen->length)
        return;
    stream->passed = secrets_mask(output->secrets, &passage, &masked);
    if (fd_write(STDOUT_FILENO + number, masked.data, masked.length) < 0)
        close_end(&stream->ends[0]);
    size_t old = stream->passed - MIN(stream->passed, secrets_reach(output->secrets));
    memmove(seen->data, seen->data + old, seen->length - old);
    buf_truncate(seen, seen->length - old);
    stream->passed -= old;
}

/* Returns whether anything has come. */
static bool take(struct shell_output *output, double seconds)
{
    struct pollfd pipes[STREAMS] = {{output->streams[0].ends[0], POLLIN},
                                    {output->streams[1].ends[0], POLLIN}};
    char bytes[CHUNK];

    if (poll(pipes, STREAMS, (int)(seconds * 1000)) <= 0)
        return false;
    for (int i = 0; i < STREAMS; i++) {
        ssize_t got =
            pipes[i].revents ? TEMP_FAILURE_RETRY(read(pipes[i].fd, bytes, sizeof(bytes))) : -1;

        if (pipes[i].revents && got <= 0) /* a terminal ends with EIO */
            close_end(&output->streams[i].ends[0]);
        if (got > 0)
            buf_add(&output->streams[i].seen, bytes, (size_t)got);
        pass_on(output, i, true);
    }
    return true;
}

void shell_output_pass(struct shell_output *output, double seconds)
{
    if (output->is_terminal && copy_size(output->streams[0].ends[0]))
        kill(output->child, SIGWINCH);
    /* A prompt, and what is typed, cannot wait for the end of their line. */
    if (!take(output, seconds) && output->is_terminal)
        pass_on(output, 0, false);
}

void shell_output_clear(struct shell_output *output)
{
    shell_output_connect(output, -1);
    while (take(output, 0))
        continue;
    for (int i = 0; i < STREAMS; i++) {
        pass_on(output, i, false);
        close_end(&output->streams[i].ends[0]);
        buf_clear(&output->streams[i].seen);
    }
}
