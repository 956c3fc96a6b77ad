/* One line of a log, as the search for a cause reads and quotes it. */
#pragma once

#include "checks/cause_kinds.h"
#include "checks/log_lines.h"

/* Labels are sorted into so many voices, and beyond that share them. Voice 0 has no label. */
enum {
    NUMBERED_VOICES = 256,
    NAMED_VOICES = 64,
    VOICE_COUNT = 1 + NUMBERED_VOICES + NAMED_VOICES
};

/* Borrows the window's text. */
struct cause_line {
    size_t voice;
    long number;
    const char *text; /* without its labels and indentation */
    bool indented;
    bool whole;              /* it has its start */
    struct kind_match match; /* `kind` is NULL for none */
};

void cause_line_read(struct cause_line *line, const struct log_lines *window);
size_t cause_numbered_voice(const char *digits);

/* Past what tools draw before each line of a report. */
const char *cause_undecorated(const char *text);
/* At most `max` bytes of it, with paths relative to `workspace`, which may be NULL. */
char *cause_shorten(const char *workspace, const char *text, size_t max);
/* The same for a line of a known kind, in that kind's form. */
char *cause_quote(const char *workspace, const struct cause_line *line, size_t max);
/* Up to CAUSE_MAX bytes in all. */
void cause_append(char **text, const char *separator, const char *more);
