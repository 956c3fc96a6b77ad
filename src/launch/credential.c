#include "launch/credential.h"

#include <string.h>

#include "base/secrets.h"
#include "base/text.h"

static bool has_user_in_address(const char *value)
{
    for (const char *at = value; (at = strstr(at, "://"));) {
        at += 3;
        if (memchr(at, '@', strcspn(at, "/ ")))
            return true;
    }
    return false;
}

static bool looks_like_key(const char *value)
{
    return secret_has_token_prefix(value) || strstr(value, "PRIVATE KEY-----");
}

bool is_credential(const char *name, const char *value)
{
    static const char *const parts[] = {"SECRET", "PASSW",     "PASSPHRASE", "CREDENTIAL",
                                        "APIKEY", "ACCESSKEY", "PRIVATEKEY", "AUTHORIZATION"};
    /* These are also parts of harmless words: TOKENIZERS, AUTHOR, PATH, KEYBOARD. */
    static const char *const words[] = {"KEY", "KEYS",  "PASS",   "PWD",    "PAT",     "AUTH",
                                        "JWT", "CREDS", "COOKIE", "BEARER", "WEBHOOK", "TOKENS"};
    AUTO(strv) struct strv pieces = {0};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strcasestr(name, parts[i]))
            return true;
    strv_split(&pieces, name, "_0123456789");
    VEC_EACH (piece, &pieces) {
        /* Cray's profiler, loaded by default, has PAT_RT_*, PAT_BUILD_* and PAT_REPORT_*. */
        if (piece == pieces.items && pieces.count > 2 && text_same(*piece, "PAT"))
            continue;
        size_t length = strlen(*piece);

        if (length >= 5 && strcasecmp(*piece + length - 5, "TOKEN") == 0)
            return true;
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (strcasecmp(*piece, words[i]) == 0)
                return true;
    }
    return has_user_in_address(value) || looks_like_key(value);
}
