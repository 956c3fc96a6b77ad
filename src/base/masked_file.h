/* Reading what a job has written, with its secrets masked. All that shows or passes on such a file
 * reads it here. Reading may start and stop anywhere, also inside a secret. */
#pragma once

#include <sys/types.h>

#include "base/secrets.h"

struct masked_file {
    const struct secrets *secrets; /* may be NULL */
    int fd;
    off_t at;        /* in the file itself; may be set between reads */
    bool growing;    /* then its last bytes wait for as long as they may be a secret's first */
    bool keeps_size; /* each byte of a secret becomes '*' */
};

/* As read(), from `at` on. One call gives all that is left, if that is at most `size` bytes.
 * Without secrets it is pread(). */
ssize_t masked_read(struct masked_file *file, char *bytes, size_t size);
