#include "base/digest.h"

#include <openssl/evp.h>
#include <string.h>

#include "base/alloc.h"

static EVP_MD_CTX *state_of(struct digest *digest)
{
    if (!digest->state) {
        digest->state = must(EVP_MD_CTX_new());
        if (!EVP_DigestInit_ex(digest->state, EVP_sha256(), NULL))
            abort();
    }
    return digest->state;
}

void digest_add(struct digest *digest, const void *bytes, size_t length)
{
    EVP_DigestUpdate(state_of(digest), bytes, length);
}

char *digest_finish(struct digest *digest)
{
    unsigned char sum[EVP_MAX_MD_SIZE];
    unsigned length = 0;

    EVP_DigestFinal_ex(state_of(digest), sum, &length);
    digest_clear(digest);
    char *digits = xcalloc(2 * length + 1, 1);
    for (unsigned i = 0; i < 2 * length; i++)
        digits[i] = "0123456789abcdef"[sum[i / 2] >> (i % 2 ? 0 : 4) & 15];
    return digits;
}

void digest_clear(struct digest *digest)
{
    EVP_MD_CTX_free(STEAL(digest->state));
}

char *digest_of(const char *text)
{
    struct digest digest = {0};

    digest_add(&digest, text, strlen(text));
    return digest_finish(&digest);
}
