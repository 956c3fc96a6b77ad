#include "remote/tunnel.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"

enum {
    CHUNK = 64 * 1024,
    WINDOW = 4 * CHUNK
};

void tunnel_open(struct tunnel *tunnel, struct link *link, const int fds[TUNNEL_STREAMS], bool near)
{
    *tunnel = (struct tunnel){link};
    for (int i = 0; i < TUNNEL_STREAMS; i++)
        tunnel->streams[i] = (struct tunnel_stream){fds[i], near == (i == STDIN_FILENO)};
}

static size_t left_of(const struct tunnel_stream *stream)
{
    return stream->unwritten.length - stream->written;
}

static void end_stream(struct tunnel_stream *stream)
{
    close_indirect(&stream->fd);
    stream->fd = -1;
}

static bool read_stream(struct tunnel *tunnel, int number)
{
    struct tunnel_stream *stream = &tunnel->streams[number];
    char head[] = {(char)('0' + number), '\0'};
    char chunk[CHUNK];
    ssize_t count = read(stream->fd, chunk, sizeof(chunk));

    if (count < 0 && (errno == EAGAIN || errno == EINTR))
        return false;
    if (count <= 0)
        end_stream(stream);
    count = MAX(count, 0);
    link_put(tunnel->link, FRAME_STREAM, head, chunk, (size_t)count);
    tunnel->unconfirmed += (size_t)count;
    return true;
}

/* No more than a pipe takes at once, since the descriptor may be one that blocks. What nobody will
 * read counts as written. */
static void write_stream(struct tunnel *tunnel, struct tunnel_stream *stream)
{
    size_t left = left_of(stream);
    ssize_t count = stream->fd < 0 ? (ssize_t)left
                                   : write(stream->fd, stream->unwritten.data + stream->written,
                                           MIN(left, PIPE_BUF));

    if (count < 0 && errno != EAGAIN && errno != EINTR) {
        stream->failed = true;
        end_stream(stream);
    }
    stream->written += (size_t)MAX(count, 0);
    tunnel->to_confirm += (size_t)MAX(count, 0);
    if (stream->written >= left_of(stream)) {
        memmove(stream->unwritten.data, stream->unwritten.data + stream->written, left_of(stream));
        buf_truncate(&stream->unwritten, left_of(stream));
        stream->written = 0;
    }
}

/* Also each second, as a sign of life. */
static void confirm(struct tunnel *tunnel)
{
    if (tunnel->to_confirm < CHUNK && clock_now() - tunnel->confirmed_at < 1)
        return;
    AUTO_FREE char *count = xasprintf("%zu", tunnel->to_confirm);
    link_put(tunnel->link, FRAME_WRITTEN, count, NULL, 0);
    tunnel->to_confirm = 0;
    tunnel->confirmed_at = clock_now();
}

bool tunnel_move(struct tunnel *tunnel, double seconds)
{
    struct link *link = tunnel->link;
    bool full = tunnel->unconfirmed >= WINDOW;
    bool busy = full;
    struct pollfd ends[TUNNEL_STREAMS + 2] = {
        [TUNNEL_STREAMS] = {link->ended ? -1 : link->in, POLLIN},
        {link_backlog(link) ? link->out : -1, POLLOUT},
    };

    for (int i = 0; i < TUNNEL_STREAMS; i++) {
        const struct tunnel_stream *stream = &tunnel->streams[i];
        bool wanted = stream->is_read ? !full : left_of(stream) > 0;

        ends[i] = (struct pollfd){wanted ? stream->fd : -1, stream->is_read ? POLLIN : POLLOUT};
    }
    poll(ends, COUNT_OF(ends), (int)(seconds * 1000));
    for (int i = 0; i < TUNNEL_STREAMS; i++) {
        struct tunnel_stream *stream = &tunnel->streams[i];

        if (stream->is_read && ends[i].revents)
            busy |= read_stream(tunnel, i);
        else if (left_of(stream) && (ends[i].revents || stream->fd < 0))
            write_stream(tunnel, stream);
        if (stream->ends && !left_of(stream))
            end_stream(stream);
    }
    confirm(tunnel);
    link_exchange(link, 0);
    return busy;
}

/* A side that breaks the rules counts as gone. */
static void take_bytes(struct tunnel *tunnel, const struct frame *frame)
{
    unsigned number = frame->length ? (unsigned)(*frame->bytes - '0') : TUNNEL_STREAMS;
    struct tunnel_stream *stream = number < TUNNEL_STREAMS ? &tunnel->streams[number] : NULL;

    if (!stream || stream->is_read || left_of(stream) + frame->length > 2 * (size_t)WINDOW) {
        tunnel->link->ended = true;
        return;
    }
    buf_add(&stream->unwritten, frame->bytes + 1, frame->length - 1);
    stream->ends |= frame->length == 1;
}

static void take_confirmation(struct tunnel *tunnel, const struct frame *frame)
{
    AUTO_FREE char *text = xstrndup(frame->bytes, frame->length);
    size_t count = (size_t)MAX(text_count(text), 0);

    tunnel->unconfirmed -= MIN(count, tunnel->unconfirmed);
}

bool tunnel_next(struct tunnel *tunnel, struct frame *frame)
{
    while (link_take(tunnel->link, frame)) {
        if (frame->type == FRAME_STREAM)
            take_bytes(tunnel, frame);
        else if (frame->type == FRAME_WRITTEN)
            take_confirmation(tunnel, frame);
        else
            return true;
    }
    return false;
}

bool tunnel_is_drained(const struct tunnel *tunnel)
{
    for (int i = 0; i < TUNNEL_STREAMS; i++)
        if (left_of(&tunnel->streams[i]))
            return false;
    return true;
}

void tunnel_clear(struct tunnel *tunnel)
{
    for (int i = 0; tunnel->link && i < TUNNEL_STREAMS; i++) {
        end_stream(&tunnel->streams[i]);
        buf_clear(&tunnel->streams[i].unwritten);
    }
}
