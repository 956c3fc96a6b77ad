#include "watch/log_follower.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/say.h"
#include "watch/streams.h"

enum {
    CHUNK = 128 * 1024
};

/* A log if it has a path, else a text. */
struct item {
    char *path;
    char *prefix;
    char *title;
    char *text; /* of a log, its heading */
    int fd;
    bool complete;
    off_t offset;
};

struct items {
    struct item *items;
    size_t count;
};

struct log_follower {
    bool several;
    double pause;
    int wake;
    int done;
    pthread_t thread;

    pthread_mutex_t lock; /* for the next three */
    struct items inbox;
    char *status;
    bool closing;

    /* The thread's own. */
    struct streams relay;
    struct items logs;
    char chunk[CHUNK];
};

static void item_clear(struct item *item)
{
    free(item->path);
    free(item->prefix);
    free(item->title);
    free(item->text);
}

static void pump_log(struct log_follower *display, struct item *log)
{
    struct streams *relay = &display->relay;
    AUTO_CLOSE int fd = file_open_untrusted(log->path);
    off_t end = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    const char *prefix = relay->workflow ? NULL : log->prefix;

    streams_begin_log(relay, log->title);
    if (log->text && !relay->workflow)
        streams_text(relay, 2, log->text);
    replace(&log->text, NULL);
    while (log->offset < end && !relay->broken) {
        ssize_t got = pread(fd, display->chunk, CHUNK, log->offset);

        if (got <= 0)
            return;
        /* Among other jobs' lines, half a line waits for its rest. */
        const char *last = prefix ? memrchr(display->chunk, '\n', (size_t)got) : NULL;
        if (last)
            got = last + 1 - display->chunk;
        else if (prefix && got < CHUNK && !log->complete)
            return;
        streams_output(relay, prefix, display->chunk, (size_t)got);
        log->offset += got;
    }
}

/* A workflow's groups cannot interleave, so there each log waits for the one before it. */
static void pump(struct log_follower *display)
{
    struct items *logs = &display->logs;
    size_t kept = 0;

    VEC_EACH (log, logs) {
        bool waits = kept && display->relay.workflow;

        if (!waits)
            pump_log(display, log);
        if (waits || !log->complete) {
            logs->items[kept++] = *log;
            continue;
        }
        streams_end_log(&display->relay);
        item_clear(log);
    }
    logs->count = kept;
}

static void take_item(struct log_follower *display, struct item *item)
{
    if (!item->path) {
        pump(display);
        streams_text(&display->relay, item->fd, item->text);
        item_clear(item);
        return;
    }
    VEC_EACH (log, &display->logs) {
        if (text_same(log->path, item->path)) {
            log->complete = item->complete;
            item_clear(item);
            return;
        }
    }
    *VEC_PUSH(&display->logs) = *item;
}

static void *work(void *context)
{
    struct log_follower *display = context;
    struct pollfd wake = {.fd = display->wake, .events = POLLIN};
    eventfd_t count;

    for (bool closing = false; !closing;) {
        double pause =
            fmax(display->pause, fmin(display->pause * (double)display->logs.count / 8, 2));

        if (poll(&wake, 1, display->logs.count ? (int)(pause * 1000) : -1) > 0)
            eventfd_read(display->wake, &count);
        pthread_mutex_lock(&display->lock);
        struct items inbox = display->inbox;
        AUTO_FREE char *status = STEAL(display->status);
        display->inbox = (struct items){0};
        closing = display->closing;
        pthread_mutex_unlock(&display->lock);

        VEC_EACH (item, &inbox)
            take_item(display, item);
        free(inbox.items);
        VEC_EACH (log, &display->logs)
            log->complete |= closing;
        pump(display);
        if (status)
            streams_status(&display->relay, text_or(status, NULL));
    }
    streams_clear(&display->relay);
    eventfd_write(display->done, 1);
    return NULL;
}

static void post(struct log_follower *display, struct item item)
{
    pthread_mutex_lock(&display->lock);
    *VEC_PUSH(&display->inbox) = item;
    pthread_mutex_unlock(&display->lock);
    eventfd_write(display->wake, 1);
}

static void post_said(void *display, const char *line)
{
    log_follower_text(display, 2, line);
}

struct log_follower *log_follower_open(bool several, double pause)
{
    struct log_follower *display = xcalloc(1, sizeof(*display));

    display->several = several;
    display->pause = pause;
    display->wake = eventfd(0, EFD_CLOEXEC);
    display->done = eventfd(0, EFD_CLOEXEC);
    if (display->wake < 0 || display->done < 0)
        abort();
    pthread_mutex_init(&display->lock, NULL);
    streams_open(&display->relay);
    display->thread = signals_start_thread(work, display);
    say_divert(&(struct notifier){post_said, display});
    return display;
}

void log_follower_log(struct log_follower *display, const char *job, const char *title,
                      const char *heading, const char *path, bool complete)
{
    post(display, (struct item){
                      .path = xstrdup(path),
                      .prefix = display->several ? xasprintf("[%s] ", job) : NULL,
                      .title = xstrdup(title),
                      .text = xstrdup(heading),
                      .complete = complete,
                  });
}

void log_follower_text(struct log_follower *display, int fd, const char *text)
{
    post(display, (struct item){.text = xstrdup(text), .fd = fd});
}

void log_follower_status(struct log_follower *display, const char *line)
{
    pthread_mutex_lock(&display->lock);
    replace(&display->status, xstrdup(text_or(line, "")));
    pthread_mutex_unlock(&display->lock);
    eventfd_write(display->wake, 1);
}

bool log_follower_close(struct log_follower *display)
{
    struct pollfd done = {.fd = display->done, .events = POLLIN};
    double deadline = INFINITY;

    pthread_mutex_lock(&display->lock);
    display->closing = true;
    pthread_mutex_unlock(&display->lock);
    eventfd_write(display->wake, 1);
    while (poll(&done, 1, 200) <= 0) {
        if (signals_count())
            deadline = fmin(deadline, clock_now() + 1);
        if (clock_now() > deadline) { /* say() stays diverted, or it would block as well */
            pthread_detach(display->thread);
            return false;
        }
    }
    pthread_join(display->thread, NULL);
    say_divert(NULL);
    bool whole = !display->relay.broken;
    close(display->wake);
    close(display->done);
    pthread_mutex_destroy(&display->lock);
    free(display->logs.items);
    free(display);
    return whole;
}
