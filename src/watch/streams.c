#include "watch/streams.h"

#include <errno.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "cli/context.h"
#include "report/workflow.h"

enum {
    ESCAPE_MAX = 48
};

void streams_open(struct streams *relay)
{
    *relay = (struct streams){
        .workflow = in_workflow(),
        .terminal = isatty(1),
        .updating = isatty(2) && !text_same(getenv("TERM"), "dumb"),
    };
}

static void put_error(const char *text)
{
    fd_write(2, text, strlen(text));
}

void streams_status(struct streams *relay, const char *line)
{
    struct winsize size = {0};

    if (relay->status_shown || (line && relay->updating && !relay->mid_line))
        put_error("\r\033[K");
    relay->status_shown = line && relay->updating && !relay->mid_line;
    if (!relay->status_shown)
        return;
    ioctl(2, TIOCGWINSZ, &size);
    AUTO_FREE char *fitting = text_line(line, size.ws_col > 8 ? size.ws_col - 1U : 79);
    put_error(fitting);
}

static void put(struct streams *relay, const char *bytes, size_t length)
{
    if (!length || relay->broken)
        return;
    streams_status(relay, NULL);
    relay->mid_line = bytes[length - 1] != '\n';
    if (fd_write(1, bytes, length) == 0)
        return;
    relay->broken = true;
    relay->mid_line = false;
    AUTO_FREE char *notice =
        xasprintf("slurm-ci: cannot write to standard output: %s; the logs are still kept\n",
                  strerror(errno));
    if (errno != EPIPE)
        put_error(notice);
}

/* Lets through text, colours and "erase line"; shows any other control as '?'. The start of a
 * sequence is held back until its end shows which it is. */
static void filter_byte(struct streams *relay, unsigned char byte, struct buf *out)
{
    struct buf *held = &relay->escape;
    unsigned char lead = held->length ? (unsigned char)held->data[0] : 0;
    enum escape_part part = escape_next(lead ? relay->escape_part : ESCAPE_TEXT, byte);
    bool complete = part == ESCAPE_FINAL && (byte == 'm' || byte == 'K');

    relay->escape_part = part;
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

static void put_untrusted(struct streams *relay, const char *bytes, size_t length)
{
    AUTO(buf) struct buf safe = {0};

    if (!relay->terminal) {
        put(relay, bytes, length);
        return;
    }
    for (size_t i = 0; i < length; i++)
        filter_byte(relay, (unsigned char)bytes[i], &safe);
    put(relay, safe.data, safe.length);
}

void streams_output(struct streams *relay, const char *prefix, const char *bytes, size_t length)
{
    AUTO(buf) struct buf lines = {0};

    if (!prefix) {
        put_untrusted(relay, bytes, length);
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
    put_untrusted(relay, lines.data, lines.length);
}

void streams_begin_log(struct streams *relay, const char *title)
{
    AUTO(buf) struct buf commands = {0};

    if (!relay->workflow || relay->token)
        return;
    relay->token = random_token(32);
    workflow_command(&commands, "group", title);
    workflow_command(&commands, "stop-commands", relay->token);
    put(relay, commands.data, commands.length);
}

void streams_end_log(struct streams *relay)
{
    AUTO(buf) struct buf commands = {0};

    buf_truncate(&relay->escape, 0);
    if (relay->mid_line && (relay->token || relay->terminal))
        buf_putc(&commands, '\n');
    if (relay->token) {
        workflow_command(&commands, relay->token, NULL);
        workflow_command(&commands, "endgroup", NULL);
    }
    put(relay, commands.data, commands.length);
    if (relay->terminal) {
        put(relay, "\033[m", 3);
        relay->mid_line = false;
    }
    replace(&relay->token, NULL);
}

void streams_text(struct streams *relay, int fd, const char *text)
{
    streams_status(relay, NULL);
    if (fd == 1) {
        streams_end_log(relay);
        put(relay, text, strlen(text));
        return;
    }
    if (relay->mid_line && relay->terminal)
        put(relay, "\n", 1);
    put_error(text);
}

void streams_clear(struct streams *relay)
{
    streams_status(relay, NULL);
    if (relay->token || relay->mid_line)
        streams_end_log(relay);
    buf_clear(&relay->escape);
}
