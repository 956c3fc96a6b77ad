#include "git/url.h"

#include <ctype.h>
#include <string.h>

#include "base/secrets.h"
#include "base/text.h"
#include "base/url_parts.h"

enum {
    TOKEN_MIN = 20
};

char *git_url_public(const char *url)
{
    struct url_parts parts = url_split(url);

    if (!parts.has_scheme)
        return xstrdup(url);
    if (text_starts(url, "http"))
        return xasprintf("%.*s%s", (int)(parts.user - url), url, parts.host);
    if (parts.password)
        return xasprintf("%.*s@%s", (int)(parts.password - url), url, parts.host);
    return xstrdup(url);
}

bool git_url_has_password(const char *url)
{
    struct url_parts parts = url_split(url);

    return parts.has_scheme && parts.password;
}

/* A person's or an organisation's name has few digits, and no token is short. */
static bool looks_like_token(const char *word, size_t length)
{
    size_t digits = 0;

    if (length && secret_has_token_prefix(word))
        return true;
    for (size_t i = 0; i < length; i++)
        digits += isdigit((unsigned char)word[i]) != 0;
    return length >= TOKEN_MIN && digits >= 3 && !memchr(word, '%', length) &&
           !memchr(word, '@', length);
}

bool git_url_has_token(const char *url)
{
    struct url_parts parts = url_split(url);
    size_t user = parts.host > parts.user ? (size_t)(parts.host - parts.user) - 1 : 0;

    return parts.has_scheme && strncasecmp(url, "http", 4) == 0 &&
           (looks_like_token(parts.user, user) || strcasestr(strchrnul(url, '?'), "token="));
}

char *git_url_origin(const char *url)
{
    struct url_parts parts = url_split(url);

    if (!parts.has_scheme)
        return NULL;
    return xasprintf("%.*s%.*s", (int)(parts.user - url), url, (int)(parts.path - parts.host),
                     parts.host);
}

bool git_url_is_local(const char *url)
{
    return text_starts(url, "file://") || url[strcspn(url, ":/")] != ':';
}
