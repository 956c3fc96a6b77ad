#include "base/heartbeat.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/signals.h"

struct heartbeat {
    double period;
    void (*beat)(void *context);
    void *context;
    int stopped; /* readable once the thread should end */
    pthread_t thread;
};

static void *keep_beating(void *context)
{
    const struct heartbeat *heartbeat = context;
    struct pollfd stopped = {.fd = heartbeat->stopped, .events = POLLIN};

    while (poll(&stopped, 1, (int)(heartbeat->period * 1000)) <= 0)
        heartbeat->beat(heartbeat->context);
    return NULL;
}

struct heartbeat *heartbeat_start(double period, void (*beat)(void *context), void *context)
{
    struct heartbeat *heartbeat = xcalloc(1, sizeof(*heartbeat));

    *heartbeat = (struct heartbeat){period, beat, context, eventfd(0, EFD_CLOEXEC)};
    if (heartbeat->stopped < 0)
        abort();
    heartbeat->thread = signals_start_thread(keep_beating, heartbeat);
    return heartbeat;
}

void heartbeat_stop(struct heartbeat *heartbeat)
{
    if (!heartbeat)
        return;
    eventfd_write(heartbeat->stopped, 1);
    pthread_join(heartbeat->thread, NULL);
    close(heartbeat->stopped);
    free(heartbeat);
}
