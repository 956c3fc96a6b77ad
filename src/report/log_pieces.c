#include "report/log_pieces.h"

#include <string.h>
#include <sys/param.h>

#include "base/masked_file.h"
#include "report/excerpt.h"

enum {
    BLOCK_BYTES = 64 * 1024,
    PIECE_BYTES = 64 * 1024,
    LINE_MIN = 200 /* however small the share */
};

#define SHAPE_OF struct log_piece
static const struct field piece_fields[] = {FIELD(LONG, line), FIELD(TEXT, text)};
const struct shape log_piece_shape = SHAPE(piece_fields);
#undef SHAPE_OF

struct reader {
    struct masked_file file;
    long size;
    long offset; /* of the next line */
    long lines;  /* that have been read */
    char block[BLOCK_BYTES];
    const char *unread;
    size_t unread_length;
};

struct line {
    char text[LOG_LINE_MAX];
    size_t length;
    size_t max;
    size_t cut; /* bytes that did not fit */
};

/* A progress bar is one long line, and what counts is its last form. */
static void line_add(struct line *line, const char *bytes, size_t length)
{
    const char *redrawn =
        line->length + length > line->max && length > 2 ? memrchr(bytes, '\r', length - 2) : NULL;

    if (redrawn) {
        length -= (size_t)(redrawn + 1 - bytes);
        bytes = redrawn + 1;
        line->length = line->cut = 0;
    }
    size_t fits = MIN(length, line->max - line->length);
    memcpy(line->text + line->length, bytes, fits);
    line->length += fits;
    line->cut += length - fits;
}

static bool has_more(struct reader *reader)
{
    if (!reader->unread_length && reader->offset < reader->size) {
        size_t wanted = (size_t)MIN(BLOCK_BYTES, reader->size - reader->offset);
        ssize_t got = masked_read(&reader->file, reader->block, wanted);

        reader->unread = reader->block;
        reader->unread_length = (size_t)MAX(got, 0);
    }
    return reader->unread_length > 0;
}

/* False at the end. Without `line`, only moves on. */
static bool next_line(struct reader *reader, struct line *line)
{
    const char *end = NULL;

    if (!has_more(reader))
        return false;
    if (line)
        line->length = line->cut = 0;
    while (!end && has_more(reader)) {
        end = memchr(reader->unread, '\n', reader->unread_length);
        size_t length = end ? (size_t)(end - reader->unread) : reader->unread_length;
        size_t used = length + (end != NULL);

        if (line)
            line_add(line, reader->unread, length);
        reader->unread += used;
        reader->unread_length -= used;
        reader->offset += (long)used;
    }
    reader->lines++;
    return true;
}

static long offset_of_line(int fd, long size, long number)
{
    struct reader reader = {.file.fd = fd, .size = size};

    while (reader.lines < number - 1 && next_line(&reader, NULL))
        continue;
    return reader.offset;
}

/* Offsets. A line is kept if any of it is before `head`, from `tail`, or in between the others. */
struct wanted {
    long head;
    long middle_from;
    long middle_to;
    long tail;
};

static struct wanted choose(int fd, struct log_choice choice)
{
    long eighth = choice.share / 8;

    if (choice.size <= choice.share)
        return (struct wanted){0};
    if (choice.line < 1)
        return (struct wanted){.head = 2 * eighth, .tail = choice.size - 6 * eighth};
    long at = offset_of_line(fd, choice.size, choice.line);
    return (struct wanted){eighth, at - 2 * eighth, at + 3 * eighth + 1, choice.size - 2 * eighth};
}

static bool is_wanted(const struct wanted *wanted, long from, long to)
{
    return from < wanted->head || to > wanted->tail ||
           (to > wanted->middle_from && from < wanted->middle_to);
}

struct pieces {
    void (*take)(const struct log_piece *piece, void *context);
    void *context;
    const struct secrets *secrets;
    long first_line;
    struct buf raw;
};

static void pieces_flush(struct pieces *pieces)
{
    if (!pieces->raw.length)
        return;
    AUTO_FREE char *text = excerpt_clean(pieces->raw.data, pieces->raw.length);
    secrets_hide_in(pieces->secrets, &text); /* one that a colour had split */
    pieces->take(&(struct log_piece){pieces->first_line, text}, pieces->context);
    buf_truncate(&pieces->raw, 0);
}

static void pieces_add(struct pieces *pieces, const struct line *line, long number)
{
    if (!pieces->raw.length)
        pieces->first_line = number;
    buf_add(&pieces->raw, line->text, line->length);
    if (line->cut)
        buf_printf(&pieces->raw, "... [%zu more bytes]", line->cut);
    buf_putc(&pieces->raw, '\n');
    if (pieces->raw.length >= PIECE_BYTES)
        pieces_flush(pieces);
}

long log_pieces_read(int fd, const struct secrets *secrets, struct log_choice choice,
                     void (*take)(const struct log_piece *piece, void *context), void *context)
{
    const struct wanted wanted = choose(fd, choice);
    struct reader reader = {{secrets, fd, .keeps_size = true}, choice.size};
    struct pieces pieces = {take, context, secrets};
    struct line line = {.max = LOG_LINE_MAX};

    if (choice.size > choice.share)
        line.max = (size_t)MIN(MAX(choice.share / 16, LINE_MIN), LOG_LINE_MAX);
    for (long from = 0; next_line(&reader, &line); from = reader.offset) {
        if (is_wanted(&wanted, from, reader.offset))
            pieces_add(&pieces, &line, reader.lines);
        else
            pieces_flush(&pieces);
    }
    pieces_flush(&pieces);
    buf_clear(&pieces.raw);
    return reader.lines;
}
