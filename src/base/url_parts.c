#include "base/url_parts.h"

#include <string.h>

struct url_parts url_split(const char *url)
{
    const char *scheme_end = strstr(url, "://");
    struct url_parts parts = {.has_scheme = scheme_end};

    parts.user = scheme_end ? scheme_end + strlen("://") : url;
    const char *at = memrchr(parts.user, '@', strcspn(parts.user, "/"));
    parts.host = at ? at + 1 : parts.user;
    parts.password = memchr(parts.user, ':', (size_t)(parts.host - parts.user));
    parts.port = parts.host + strcspn(parts.host, ":/");
    parts.path = scheme_end ? parts.port + strcspn(parts.port, "/") : parts.port;
    return parts;
}
