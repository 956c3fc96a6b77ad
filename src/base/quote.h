/* The one place that quotes for the shell. */
#pragma once

#include "base/buf.h"
#include "base/strv.h"

/* Appends `word` so that a POSIX shell reads it back as one word, unchanged. */
void quote_word(struct buf *out, const char *word);
/* Appends the words, quoted and separated by spaces. */
void quote_words(struct buf *out, const struct strv *words);
/* The quoted word as a new string. */
char *quoted(const char *word);
