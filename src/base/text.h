/* Questions about strings, and safe forms of untrusted ones. */
#pragma once

#include "base/strv.h"

/* Either may be NULL; two NULLs are the same. */
bool text_same(const char *a, const char *b);
bool text_starts(const char *text, const char *prefix);
bool text_ends(const char *text, const char *suffix);
/* `text`, or `fallback` where it is NULL or empty. */
const char *text_or(const char *text, const char *fallback);
/* Removes white space from both ends, in place. */
char *text_trim(char *text);
/* Reads the whole of `text` as a decimal number from 0 up; UNKNOWN if it is none, or NULL. */
long text_count(const char *text);
/* The length of the shell variable's name that `text` starts with, or 0. */
size_t text_identifier_length(const char *text);
/* Whether the shell takes `text` as a variable's name. */
bool text_is_identifier(const char *text);
/* The candidate that `word` is probably a misspelling of, or NULL. */
const char *text_nearest(const char *word, const struct strv *candidates);

/* The length of the valid UTF-8 character at `bytes`, or 0. */
size_t utf8_length(const char *bytes, size_t available);
/* Valid UTF-8, with U+FFFD for each bad byte and NUL. */
char *text_utf8(const char *bytes, size_t length);
/* Valid UTF-8 on one line, without control characters, in at most `max` bytes (4 or more). */
char *text_line(const char *text, size_t max);
/* The same, and with nothing that GitHub's runner reads as a command in the middle of a line. */
char *text_inert(const char *text, size_t max);
/* Letters, digits, '.', '_' and '-' alone, never empty and with no leading '.' or '-'. */
char *text_slug(const char *text);
