#include "launch/credential.h"

#include <string.h>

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

bool is_credential(const char *name, const char *value)
{
    static const char *const parts[] = {"SECRET", "PASSW", "PASSPHRASE", "CREDENTIAL", "APIKEY"};
    /* These are also parts of harmless words: TOKENIZERS, AUTHOR, PATH, KEYBOARD. */
    static const char *const words[] = {"KEY", "KEYS",  "PASS",   "PWD",    "PAT",     "AUTH",
                                        "JWT", "CREDS", "COOKIE", "BEARER", "WEBHOOK", "TOKENS"};
    AUTO(strv) struct strv pieces = {0};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (strcasestr(name, parts[i]))
            return true;
    strv_split(&pieces, name, "_0123456789");
    VEC_EACH (piece, &pieces) {
        size_t length = strlen(*piece);

        if (length >= 5 && strcasecmp(*piece + length - 5, "TOKEN") == 0)
            return true;
        for (size_t i = 0; i < COUNT_OF(words); i++)
            if (strcasecmp(*piece, words[i]) == 0)
                return true;
    }
    return has_user_in_address(value);
}
