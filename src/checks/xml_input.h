/* The bytes of an XML file as UTF-8 that a strict parser takes.
 *
 * Test tools copy what a test printed into their reports, also bytes that XML forbids. Each of
 * those is replaced by one harmless character, so that no markup appears or disappears. */
#pragma once

#include <iconv.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/error.h"

/* A control character becomes its symbol from U+2400 on. This is that of ESC. */
#define XML_ESCAPE_SYMBOL "\xe2\x90\x9b"

/* All zeros is a closed one. */
struct xml_input {
    int fd;
    off_t size;
    off_t at;
    iconv_t decoder;
    struct buf decoded; /* and not yet handed out */
    size_t nuls;        /* in a row */
};

/* Reads the first `size` bytes of `fd`, in the encoding that the file declares. */
int xml_input_open(struct xml_input *input, int fd, off_t size, struct error *err);
/* Replaces `text` with the next piece. Returns 1, or 0 with the last piece. */
int xml_input_read(struct xml_input *input, struct buf *text, struct error *err);
void xml_input_clear(struct xml_input *input);
