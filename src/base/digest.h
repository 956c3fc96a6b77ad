/* SHA-256, as 64 lower-case hexadecimal digits. */
#pragma once

#include <stddef.h>

/* All zeros is a digest of nothing so far. */
struct digest {
    void *state;
};

void digest_add(struct digest *digest, const void *bytes, size_t length);
/* Returns the digits and starts afresh. */
char *digest_finish(struct digest *digest);
void digest_clear(struct digest *digest);

char *digest_of(const char *text);
