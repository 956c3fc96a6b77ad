#include "remote/link.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"

enum {
    HEADER = 5
};

/* For link_nudge(). */
static pthread_mutex_t outbox_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void link_open(struct link *link, int in, int out)
{
    *link = (struct link){in, out, .heard_at = clock_now()};
    fcntl(in, F_SETFL, fcntl(in, F_GETFL) | O_NONBLOCK);
    fcntl(out, F_SETFL, fcntl(out, F_GETFL) | O_NONBLOCK);
}

void link_clear(struct link *link)
{
    buf_clear(&link->inbox);
    buf_clear(&link->outbox);
}

static void drop_front(struct buf *buf, size_t *count)
{
    if (!*count)
        return;
    memmove(buf->data, buf->data + *count, buf->length - *count);
    buf_truncate(buf, buf->length - *count);
    *count = 0;
}

void link_put(struct link *link, char type, const char *head, const void *bytes, size_t length)
{
    uint32_t size = htonl((uint32_t)(strlen(head) + length));

    if (link->broken)
        return;
    pthread_mutex_lock(&outbox_lock);
    if (link->sent >= link_backlog(link))
        drop_front(&link->outbox, &link->sent);
    buf_putc(&link->outbox, type);
    buf_add(&link->outbox, &size, sizeof(size));
    buf_puts(&link->outbox, head);
    if (length)
        buf_add(&link->outbox, bytes, length);
    pthread_mutex_unlock(&outbox_lock);
}

size_t link_backlog(const struct link *link)
{
    pthread_mutex_lock(&outbox_lock);
    size_t backlog = link->outbox.length - link->sent;
    pthread_mutex_unlock(&outbox_lock);
    return backlog;
}

static void send_some(struct link *link)
{
    pthread_mutex_lock(&outbox_lock);
    size_t backlog = link_backlog(link);
    ssize_t count = backlog ? write(link->out, link->outbox.data + link->sent, backlog) : 0;

    if (count >= 0) {
        link->sent += (size_t)count;
        link->sent_at = clock_now();
    } else if (errno != EAGAIN && errno != EINTR) {
        link->broken = true;
        link->sent = link->outbox.length;
    }
    pthread_mutex_unlock(&outbox_lock);
}

void link_nudge(struct link *link, char type)
{
    link_put(link, type, "", NULL, 0);
    send_some(link);
}

static void receive_some(struct link *link)
{
    char chunk[64 * 1024];
    ssize_t count = read(link->in, chunk, sizeof(chunk));

    if (count > 0) {
        drop_front(&link->inbox, &link->taken);
        buf_add(&link->inbox, chunk, (size_t)count);
        link->heard_at = clock_now();
    } else if (count == 0 || (errno != EAGAIN && errno != EINTR)) {
        link->ended = true;
    }
}

void link_exchange(struct link *link, double seconds)
{
    struct pollfd ends[] = {{.fd = link->ended ? -1 : link->in, .events = POLLIN},
                            {.fd = link_backlog(link) ? link->out : -1, .events = POLLOUT}};

    if (poll(ends, COUNT_OF(ends), (int)(seconds * 1000)) <= 0)
        return;
    if (ends[1].revents)
        send_some(link);
    if (ends[0].revents)
        receive_some(link);
}

bool link_take(struct link *link, struct frame *frame)
{
    size_t available = link->inbox.length - link->taken;
    uint32_t size;

    if (available < HEADER)
        return false;
    const char *start = link->inbox.data + link->taken;
    memcpy(&size, start + 1, sizeof(size));
    size = ntohl(size);
    if (size > FRAME_MAX)
        link->oversized = link->ended = true;
    if (size > FRAME_MAX || available - HEADER < size)
        return false;
    *frame = (struct frame){*start, start + HEADER, size};
    link->taken += HEADER + size;
    return true;
}
