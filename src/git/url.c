#include "git/url.h"

#include <string.h>

#include "base/text.h"

/* In SCHEME://USER:PASSWORD@HOST/PATH. Without a user, `user` is `host`. */
struct parts {
    const char *user;
    const char *colon; /* before the password, or NULL */
    const char *host;
    const char *path;
};

static bool split(const char *url, struct parts *parts)
{
    const char *scheme_end = strstr(url, "://");

    if (!scheme_end)
        return false;
    parts->user = scheme_end + 3;
    parts->path = parts->user + strcspn(parts->user, "/");
    const char *at = memrchr(parts->user, '@', (size_t)(parts->path - parts->user));
    parts->host = at ? at + 1 : parts->user;
    parts->colon = memchr(parts->user, ':', (size_t)(parts->host - parts->user));
    return true;
}

char *git_url_public(const char *url)
{
    struct parts parts;

    if (!split(url, &parts))
        return xstrdup(url);
    if (text_starts(url, "http"))
        return xasprintf("%.*s%s", (int)(parts.user - url), url, parts.host);
    if (parts.colon)
        return xasprintf("%.*s@%s", (int)(parts.colon - url), url, parts.host);
    return xstrdup(url);
}

bool git_url_has_password(const char *url)
{
    struct parts parts;

    return split(url, &parts) && parts.colon;
}

char *git_url_origin(const char *url)
{
    struct parts parts;

    if (!split(url, &parts))
        return NULL;
    return xasprintf("%.*s%.*s", (int)(parts.user - url), url, (int)(parts.path - parts.host),
                     parts.host);
}

bool git_url_is_local(const char *url)
{
    return text_starts(url, "file://") || url[strcspn(url, ":/")] != ':';
}
