#include "base/signals.h"

#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "base/alloc.h"

static volatile sig_atomic_t count;
static volatile sig_atomic_t last;
static volatile sig_atomic_t orphaned;
static pid_t parent;

static void note(int number)
{
    last = number;
    count = count + 1;
}

void signals_catch(void)
{
    struct sigaction action = {.sa_handler = note};
    struct sigaction hangup;

    sigfillset(&action.sa_mask);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaction(SIGHUP, &action, NULL);
}

/* The kernel also signals when only the thread that started us has ended, as the runner's do. */
static void check_parent(int number)
{
    (void)number;
    if (getppid() != parent && !orphaned) {
        orphaned = 1;
        note(SIGTERM);
    }
}

void signals_follow_parent(void)
{
    struct sigaction action = {.sa_handler = check_parent};

    if (parent)
        return;
    parent = getppid();
    sigfillset(&action.sa_mask);
    sigaction(SIGRTMIN, &action, NULL);
    prctl(PR_SET_PDEATHSIG, SIGRTMIN);
    check_parent(0);
}

int signals_count(void)
{
    return count;
}

int signals_last(void)
{
    return last;
}

pthread_t signals_start_thread(void *(*work)(void *), void *context)
{
    sigset_t all;
    sigset_t before;
    pthread_t thread;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    if (pthread_create(&thread, NULL, work, context) != 0)
        abort();
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return thread;
}
