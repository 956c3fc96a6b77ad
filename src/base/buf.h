/* A growing string of bytes, always followed by a NUL. All zeros is an empty one. */
#pragma once

#include "base/alloc.h"

struct buf {
    char *data;
    size_t length;
    size_t capacity;
};

void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_puts(struct buf *buf, const char *text);
void buf_putc(struct buf *buf, char c);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2);
/* Cuts the content to `length` bytes, keeping the memory. */
void buf_truncate(struct buf *buf, size_t length);
/* Never NULL. */
const char *buf_text(const struct buf *buf);
/* Hands the content to the caller and leaves the buffer empty. Never NULL. */
char *buf_take(struct buf *buf);
void buf_clear(struct buf *buf);
