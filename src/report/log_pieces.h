/* As much of a log as fits in a number of bytes, in numbered pieces that are fit to show:
 * clean, and with secrets masked. */
#pragma once

#include "base/secrets.h"

enum {
    LOG_LINE_MAX = 16 * 1024 /* of a longer line, the start is kept */
};

/* Lines that follow one another. Each ends in a line feed. */
struct log_piece {
    long line; /* the number of the first, from 1 */
    char *text;
};

extern const struct shape log_piece_shape;

struct log_choice {
    long size;  /* the log's; what is added meanwhile is not read */
    long share; /* about how many bytes to keep */
    long line;  /* the one that matters most, or UNKNOWN */
};

/* Hands `take` the whole log if it fits, else its start, its end and the part around the line, in
 * order. Reads the log at most twice, in constant memory. Returns how many lines it has. */
long log_pieces_read(int fd, const struct secrets *secrets, struct log_choice choice,
                     void (*take)(const struct log_piece *piece, void *context), void *context);
