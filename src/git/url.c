#include "git/url.h"

#include <string.h>

#include "base/text.h"
#include "base/url_parts.h"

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
