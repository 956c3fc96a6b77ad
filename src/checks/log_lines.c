#include "checks/log_lines.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <sys/param.h>

static void hand_over(struct log_lines *lines, bool unfinished)
{
    lines->text[lines->length] = '\0';
    lines->unfinished = unfinished;
    lines->take(lines->context, lines);
    lines->continued = unfinished;
    lines->length = unfinished ? lines->length - LOG_STRIDE : 0;
    memmove(lines->text, lines->text + LOG_STRIDE, lines->length);
}

static void add_byte(struct log_lines *lines, char byte)
{
    lines->escape = escape_next(lines->escape, (unsigned char)byte);
    if (lines->escape != ESCAPE_TEXT)
        return;
    if (byte == '\r' || byte == '\n') {
        if (!lines->after_return)
            hand_over(lines, false);
        lines->line_feeds += byte == '\n';
    } else {
        if (lines->length == LOG_WINDOW)
            hand_over(lines, true);
        lines->text[lines->length++] = byte ? byte : ' ';
    }
    lines->after_return = byte == '\r';
}

/* How many bytes come before the first one below a space. Looks at eight at a time. */
static size_t plain_length(const char *bytes, size_t length)
{
    const uint64_t ones = UINT64_MAX / 255;
    size_t plain = 0;

    for (uint64_t word; plain + sizeof(word) <= length; plain += sizeof(word)) {
        memcpy(&word, bytes + plain, sizeof(word));
        if ((word - ones * ' ') & ~word & ones * 0x80)
            break;
    }
    while (plain < length && (unsigned char)bytes[plain] >= ' ')
        plain++;
    return plain;
}

void log_lines_add(struct log_lines *lines, const char *bytes, size_t length)
{
    for (const char *end = bytes + length; bytes < end;) {
        add_byte(lines, *bytes++);
        if (lines->escape != ESCAPE_TEXT || lines->after_return)
            continue;
        size_t plain = plain_length(bytes, MIN((size_t)(end - bytes), LOG_WINDOW - lines->length));
        memcpy(lines->text + lines->length, bytes, plain);
        lines->length += plain;
        bytes += plain;
    }
}

void log_lines_end(struct log_lines *lines)
{
    if (lines->length)
        hand_over(lines, false);
}

int log_lines_read(struct log_lines *lines, struct masked_file *file)
{
    char bytes[64 * 1024];
    ssize_t length;

    while ((length = masked_read(file, bytes, sizeof(bytes)))) {
        if (length < 0 && errno != EINTR)
            return -1;
        log_lines_add(lines, bytes, (size_t)MAX(length, 0));
    }
    log_lines_end(lines);
    return 0;
}
