#include "watch/streams.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "cli/context.h"
#include "report/workflow.h"

enum {
    ESCAPE_MAX = 48,
    READER_PATIENCE = 10, /* seconds in which it has read nothing */
};

void streams_open(struct streams *streams)
{
    *streams = (struct streams){
        .workflow = in_workflow(),
        .terminal = isatty(1),
        .updating = isatty(2) && !text_same(getenv("TERM"), "dumb"),
    };
}

static void put_error(const char *text)
{
    fd_write(2, text, strlen(text));
}

void streams_status(struct streams *streams, const char *line)
{
    struct winsize size = {0};

    if (streams->status_shown || (line && streams->updating && !streams->mid_line))
        put_error("\r\033[K");
    streams->status_shown = line && streams->updating && !streams->mid_line;
    if (!streams->status_shown)
        return;
    ioctl(2, TIOCGWINSZ, &size);
    AUTO_FREE char *fitting = text_line(line, size.ws_col > 8 ? size.ws_col - 1U : 79);
    put_error(fitting);
}

static void put(struct streams *streams, const char *bytes, size_t length)
{
    if (!length || streams->broken)
        return;
    streams_status(streams, NULL);
    streams->mid_line = bytes[length - 1] != '\n';
    if (fd_write(1, bytes, length) == 0)
        return;
    streams->broken = true;
    streams->mid_line = false;
    AUTO_FREE char *notice =
        xasprintf("slurm-ci: cannot write to standard output: %s; the logs are still kept\n",
                  strerror(errno));
    if (errno != EPIPE)
        put_error(notice);
}

/* Lets through text, colours and "erase line"; shows any other control as '?'. The start of a
 * sequence is held back until its end shows which it is. */
static void filter_byte(struct streams *streams, unsigned char byte, struct buf *out)
{
    struct buf *held = &streams->escape;
    unsigned char lead = held->length ? (unsigned char)held->data[0] : 0;
    enum escape_part part = escape_next(lead ? streams->escape_part : ESCAPE_TEXT, byte);
    bool complete = part == ESCAPE_FINAL && (byte == 'm' || byte == 'K');

    streams->escape_part = part;
    if ((part == ESCAPE_BRACKET || part == ESCAPE_NUMBER || complete) &&
        held->length < ESCAPE_MAX) {
        buf_putc(held, (char)byte);
        if (complete) {
            buf_add(out, held->data, held->length);
            buf_truncate(held, 0);
        }
        return;
    }
    if (lead) {
        buf_putc(out, lead == ESCAPE_C1_LEAD && byte >= 0xa0 ? (char)lead : '?');
        buf_add(out, held->data + 1, held->length - 1);
        buf_truncate(held, 0);
    }
    if (escape_is_c1(lead, byte))
        return;
    if (byte == ESCAPE_BYTE || byte == ESCAPE_C1_LEAD)
        buf_putc(held, (char)byte);
    else
        buf_putc(out, byte >= ' ' || (byte && strchr("\t\n\r\b", byte)) ? (char)byte : '?');
}

static void put_untrusted(struct streams *streams, const char *bytes, size_t length)
{
    AUTO(buf) struct buf safe = {0};

    if (!streams->terminal) {
        put(streams, bytes, length);
        return;
    }
    for (size_t i = 0; i < length; i++)
        filter_byte(streams, (unsigned char)bytes[i], &safe);
    put(streams, safe.data, safe.length);
}

void streams_output(struct streams *streams, const char *prefix, const char *bytes, size_t length)
{
    AUTO(buf) struct buf lines = {0};

    if (!prefix) {
        put_untrusted(streams, bytes, length);
        return;
    }
    while (length) {
        const char *end = memchr(bytes, '\n', length);
        size_t size = end ? (size_t)(end - bytes) : length;

        buf_puts(&lines, prefix);
        buf_add(&lines, bytes, size);
        buf_putc(&lines, '\n');
        bytes += size + (end != NULL);
        length -= size + (end != NULL);
    }
    put_untrusted(streams, lines.data, lines.length);
}

void streams_begin_log(struct streams *streams, const char *title)
{
    AUTO(buf) struct buf commands = {0};

    if (!streams->workflow || streams->token)
        return;
    streams->token = random_token(32);
    workflow_command(&commands, "group", title);
    workflow_command(&commands, "stop-commands", streams->token);
    put(streams, commands.data, commands.length);
}

void streams_end_log(struct streams *streams)
{
    AUTO(buf) struct buf commands = {0};

    buf_truncate(&streams->escape, 0);
    if (streams->mid_line && (streams->token || streams->terminal))
        buf_putc(&commands, '\n');
    if (streams->token) {
        workflow_command(&commands, streams->token, NULL);
        workflow_command(&commands, "endgroup", NULL);
    }
    put(streams, commands.data, commands.length);
    if (streams->terminal) {
        put(streams, "\033[m", 3);
        streams->mid_line = false;
    }
    replace(&streams->token, NULL);
}

void streams_text(struct streams *streams, const char *text)
{
    streams_status(streams, NULL);
    if (streams->workflow && streams->logs_over) {
        streams_end_log(streams);
        put(streams, text, strlen(text));
        return;
    }
    if (streams->mid_line && streams->terminal)
        put(streams, "\n", 1);
    put_error(text);
}

/* GitHub's runner drops what it has not read five seconds after our exit, and on a busy host that
 * can be the end of a long log and the verdict. */
static void await_reader(void)
{
    double progress_at = clock_now();
    struct stat status;
    int before = 0;
    int unread;

    if (fstat(1, &status) < 0 || !S_ISFIFO(status.st_mode))
        return;
    while (ioctl(1, FIONREAD, &unread) == 0 && unread > PIPE_BUF &&
           clock_now() - progress_at < READER_PATIENCE) {
        if (unread != before)
            progress_at = clock_now();
        before = unread;
        clock_sleep(0.005);
    }
}

void streams_clear(struct streams *streams)
{
    streams_status(streams, NULL);
    if (streams->token || streams->mid_line)
        streams_end_log(streams);
    if (streams->workflow && !streams->broken)
        await_reader();
    buf_clear(&streams->escape);
}
