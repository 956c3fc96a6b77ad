#include "base/descendants.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

enum {
    /* For a process that is stuck in the kernel, or that has become another user's. */
    KILL_TIMEOUT_SECONDS = 10,
    ENVIRONMENT_MAX = 8 * 1024 * 1024,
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

void descendants_end(pid_t group, double grace)
{
    double deadline = clock_now() + grace;
    pid_t ended;

    kill(-group, SIGTERM);
    while ((ended = waitpid(-group, NULL, WNOHANG)) >= 0 && clock_now() < deadline)
        if (ended == 0)
            clock_sleep(0.005);
    descendants_kill();
}

static bool has_variable(long pid, const char *variable)
{
    AUTO_FREE char *path = xasprintf("/proc/%ld/environ", pid);
    AUTO(buf) struct buf all = {0};
    struct stat status;

    if (stat(path, &status) < 0 || status.st_uid != getuid())
        return false;
    file_read(path, ENVIRONMENT_MAX, &all, NULL);
    for (size_t at = 0; at < all.length; at += strlen(all.data + at) + 1)
        if (text_same(all.data + at, variable))
            return true;
    return false;
}

void descendants_kill_heirs(const char *variable)
{
    double deadline = clock_now() + KILL_TIMEOUT_SECONDS;

    for (bool found = true; found && clock_now() < deadline;) {
        AUTO(strv) struct strv names = {0};

        found = false;
        dir_list("/proc", &names, NULL);
        VEC_EACH (name, &names) {
            long pid = text_count(*name);

            if (pid > 0 && pid != getpid() && has_variable(pid, variable))
                found |= kill((pid_t)pid, SIGKILL) == 0;
        }
        clock_sleep(found ? 0.005 : 0);
    }
}
