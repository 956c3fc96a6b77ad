#include "base/digest.h"

#include <openssl/evp.h>
#include <string.h>

#include "base/buf.h"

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
    struct buf digits = {0};

    EVP_DigestFinal_ex(state_of(digest), sum, &length);
    digest_clear(digest);
    for (unsigned i = 0; i < length; i++)
        buf_printf(&digits, "%02x", sum[i]);
    return buf_take(&digits);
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
