/* File patterns of the job file, in which $NAME and ${NAME} stand for a variable's value. */
#pragma once

#include "base/buf.h"
#include "base/strmap.h"
#include "base/strv.h"

/* Appends one word of bash in which only the wildcards and the variables are live. */
void pattern_quote(struct buf *out, const char *pattern);
/* With the values put in, their wildcards escaped if `escape`; NULL if a variable is not set. */
char *pattern_expand(const char *pattern, const struct strmap *variables, bool escape);
/* Appends the text up to the first variable, its name, the text up to the next, and so on. */
void pattern_split(const char *pattern, struct strv *pieces);
