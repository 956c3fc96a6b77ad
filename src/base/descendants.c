#include "base/descendants.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

enum {
    /* For a process that is stuck in the kernel, or that has become another user's. */
    KILL_TIMEOUT_SECONDS = 10
};

void descendants_adopt_orphans(void)
{
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

static long parent_of(long pid)
{
    AUTO_FREE char *path = xasprintf("/proc/%ld/stat", pid);
    AUTO(buf) struct buf line = {0};

    /* "PID (NAME) S PARENT ...", where NAME may hold anything. */
    const char *end = file_read(path, 4096, &line, NULL) < 0 ? NULL : strrchr(buf_text(&line), ')');
    return end && strlen(end) > 4 ? strtol(end + 4, NULL, 10) : UNKNOWN;
}

/* Only our own children: their ids cannot pass to a stranger until we have waited for them. */
static void kill_children(void)
{
    AUTO(strv) struct strv names = {0};

    dir_list("/proc", &names, NULL);
    VEC_EACH (name, &names) {
        long pid = text_count(*name);

        if (pid > 0 && parent_of(pid) == getpid())
            kill((pid_t)pid, SIGKILL);
    }
}

void descendants_kill(void)
{
    double deadline = clock_now() + KILL_TIMEOUT_SECONDS;
    pid_t ended;

    while ((ended = waitpid(-1, NULL, WNOHANG)) >= 0 && clock_now() < deadline) {
        if (ended == 0) {
            kill_children();
            clock_sleep(0.005);
        }
    }
}
