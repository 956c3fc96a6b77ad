#include "base/random.h"

#include <sys/random.h>

#include "base/alloc.h"

char *random_token(size_t length)
{
    static const char alphabet[] = "0123456789abcdefghjkmnpqrstvwxyz";
    char *token = xcalloc(length + 1, 1);

    if (getentropy(token, length) < 0)
        abort();
    for (size_t i = 0; i < length; i++)
        token[i] = alphabet[token[i] & 31];
    return token;
}
