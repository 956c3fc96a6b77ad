#include "watch/log_follower.h"

#include <math.h>
#include <poll.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/masked_file.h"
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
    char *text;    /* of a log, its heading */
    bool complete; /* of a text, that all logs are */
    bool ended;    /* the job writes no more; we may stop following before that */
    off_t offset;
    struct buf half_line;
};

struct items {
    struct item *items;
    size_t count;
};

struct log_follower {
    struct secrets secrets; /* a copy, since the thread may outlive the run */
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
    struct streams streams;
    struct items logs;
    char chunk[CHUNK];
};

static void item_clear(struct item *item)
{
    free(item->path);
    free(item->prefix);
    free(item->title);
    free(item->text);
    buf_clear(&item->half_line);
}

/* Among other jobs' lines, half a line waits for its rest. */
static void put_lines(struct streams *streams, struct item *log, const char *bytes, size_t length)
{
    struct buf *half = &log->half_line;
    const char *last = memrchr(bytes, '\n', length);
    size_t whole = last ? (size_t)(last + 1 - bytes) : 0;

    buf_add(half, bytes, whole);
    if (whole || half->length >= CHUNK) {
        streams_output(streams, log->prefix, half->data, half->length);
        buf_clear(half);
    }
    buf_add(half, bytes + whole, length - whole);
}

static void copy_log(struct log_follower *follower, struct item *log)
{
    struct streams *streams = &follower->streams;
    AUTO_CLOSE int fd = file_open_untrusted(log->path);
    off_t end = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    struct masked_file file = {&follower->secrets, fd, log->offset, .growing = !log->ended};
    ssize_t got;

    streams_begin_log(streams, log->title);
    if (log->text && !streams->workflow)
        streams_text(streams, log->text);
    replace(&log->text, NULL);
    while (file.at < end && !streams->broken &&
           (got = masked_read(&file, follower->chunk, CHUNK)) > 0) {
        if (log->prefix && !streams->workflow)
            put_lines(streams, log, follower->chunk, (size_t)got);
        else
            streams_output(streams, NULL, follower->chunk, (size_t)got);
    }
    log->offset = file.at;
    if (log->complete)
        streams_output(streams, log->prefix, log->half_line.data, log->half_line.length);
}

/* A workflow's groups cannot interleave, so there each log waits for the one before it. */
static void copy_logs(struct log_follower *follower, bool all_complete)
{
    struct items *logs = &follower->logs;
    size_t kept = 0;

    VEC_EACH (log, logs) {
        bool waits = kept && follower->streams.workflow;

        log->complete |= all_complete;
        if (!waits)
            copy_log(follower, log);
        if (waits || !log->complete) {
            logs->items[kept++] = *log;
            continue;
        }
        streams_end_log(&follower->streams);
        item_clear(log);
    }
    logs->count = kept;
}

static void take_item(struct log_follower *follower, struct item *item)
{
    if (!item->path) {
        copy_logs(follower, item->complete);
        follower->streams.logs_over |= item->complete;
        streams_text(&follower->streams, item->text);
        item_clear(item);
        return;
    }
    VEC_EACH (log, &follower->logs) {
        if (text_same(log->path, item->path)) {
            log->complete = log->ended = item->complete;
            item_clear(item);
            return;
        }
    }
    *VEC_PUSH(&follower->logs) = *item;
}

static void *thread_main(void *context)
{
    struct log_follower *follower = context;
    struct pollfd wake = {.fd = follower->wake, .events = POLLIN};
    eventfd_t count;

    for (bool closing = false; !closing;) {
        double pause =
            fmax(follower->pause, fmin(follower->pause * (double)follower->logs.count / 8, 2));

        if (poll(&wake, 1, follower->logs.count ? (int)(pause * 1000) : -1) > 0)
            eventfd_read(follower->wake, &count);
        pthread_mutex_lock(&follower->lock);
        struct items inbox = follower->inbox;
        AUTO_FREE char *status = STEAL(follower->status);
        follower->inbox = (struct items){0};
        closing = follower->closing;
        pthread_mutex_unlock(&follower->lock);

        VEC_EACH (item, &inbox)
            take_item(follower, item);
        free(inbox.items);
        copy_logs(follower, closing);
        if (status)
            streams_status(&follower->streams, text_or(status, NULL));
    }
    streams_clear(&follower->streams);
    eventfd_write(follower->done, 1);
    return NULL;
}

static void post(struct log_follower *follower, struct item item)
{
    pthread_mutex_lock(&follower->lock);
    *VEC_PUSH(&follower->inbox) = item;
    pthread_mutex_unlock(&follower->lock);
    eventfd_write(follower->wake, 1);
}

static void post_said(void *follower, const char *line)
{
    post(follower, (struct item){.text = xstrdup(line)});
}

struct log_follower *log_follower_open(const struct secrets *secrets, bool several, double pause)
{
    struct log_follower *follower = xcalloc(1, sizeof(*follower));

    shape_copy(&secrets_shape, &follower->secrets, secrets);
    follower->several = several;
    follower->pause = pause;
    follower->wake = eventfd(0, EFD_CLOEXEC);
    follower->done = eventfd(0, EFD_CLOEXEC);
    if (follower->wake < 0 || follower->done < 0)
        abort();
    pthread_mutex_init(&follower->lock, NULL);
    streams_open(&follower->streams);
    follower->thread = signals_start_thread(thread_main, follower);
    say_divert(&(struct notifier){post_said, follower});
    return follower;
}

void log_follower_log(struct log_follower *follower, const char *job, const char *title,
                      const char *heading, const char *path, bool complete)
{
    post(follower, (struct item){
                       .path = xstrdup(path),
                       .prefix = follower->several ? xasprintf("[%s] ", job) : NULL,
                       .title = xstrdup(title),
                       .text = xstrdup(heading),
                       .complete = complete,
                       .ended = complete,
                   });
}

void log_follower_conclude(struct log_follower *follower, const char *text)
{
    post(follower, (struct item){.text = xstrdup(text), .complete = true});
}

void log_follower_status(struct log_follower *follower, const char *line)
{
    pthread_mutex_lock(&follower->lock);
    replace(&follower->status, xstrdup(text_or(line, "")));
    pthread_mutex_unlock(&follower->lock);
    eventfd_write(follower->wake, 1);
}

bool log_follower_close(struct log_follower *follower)
{
    struct pollfd done = {.fd = follower->done, .events = POLLIN};
    double deadline = INFINITY;

    pthread_mutex_lock(&follower->lock);
    follower->closing = true;
    pthread_mutex_unlock(&follower->lock);
    eventfd_write(follower->wake, 1);
    while (poll(&done, 1, 200) <= 0) {
        if (signals_count())
            deadline = fmin(deadline, clock_now() + 1);
        if (clock_now() > deadline) { /* say() stays diverted, or it would block as well */
            pthread_detach(follower->thread);
            return false;
        }
    }
    pthread_join(follower->thread, NULL);
    say_divert(NULL);
    bool whole = !follower->streams.broken;
    close(follower->wake);
    close(follower->done);
    pthread_mutex_destroy(&follower->lock);
    secrets_clear(&follower->secrets);
    free(follower->logs.items);
    free(follower);
    return whole;
}
