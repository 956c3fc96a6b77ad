/* How a text reads after the usual kinds of quoting. */
#pragma once

#include "base/strv.h"

/* Adds the line itself, and what it becomes in our own messages, in the shell's quotes (`set -x`,
 * `printf %q`, `export -p`), and in JSON, XML and an address. The same may be added twice. */
void spellings_of_line(const char *line, struct strv *spellings);
/* Adds the part of its base64 that is the same whatever surrounds it, for each of the three places
 * where it can start. Adds nothing for a text so short that those could be any word. */
void spellings_in_base64(const char *text, struct strv *spellings);
