#include "http/url.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/buf.h"
#include "base/text.h"
#include "base/url_parts.h"

static char *without_query(const char *url)
{
    return xstrndup(url, strcspn(url, "?#"));
}

char *url_origin(const char *url)
{
    bool secure = url && strncasecmp(url, "https://", strlen("https://")) == 0;
    const char *default_port = secure ? ":443" : ":80";
    char *origin;

    if (!secure && (!url || strncasecmp(url, "http://", strlen("http://")) != 0))
        return NULL;
    for (const char *c = url; *c; c++)
        if ((unsigned char)*c <= ' ' || *c == 0x7f)
            return NULL;
    AUTO_FREE char *bare = without_query(url);
    struct url_parts parts = url_split(bare);
    if (parts.host == parts.path || parts.user != parts.host ||
        memchr(parts.host, '\\', (size_t)(parts.path - parts.host)))
        return NULL;
    origin = xstrndup(bare, (size_t)(parts.path - bare));
    for (char *c = origin; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    if (text_ends(origin, default_port))
        origin[strlen(origin) - strlen(default_port)] = '\0';
    return origin;
}

bool url_same_origin(const char *a, const char *b)
{
    AUTO_FREE char *first = url_origin(a);
    AUTO_FREE char *second = url_origin(b);

    return first && text_same(first, second);
}

char *url_shown(const char *url)
{
    AUTO_FREE char *bare = without_query(url);

    return text_inert(bare, 300);
}

char *url_escape(const char *text)
{
    struct buf out = {0};

    for (const unsigned char *c = (const unsigned char *)text; *c; c++) {
        if ((*c < 0x80 && isalnum(*c)) || strchr("-._~", *c))
            buf_putc(&out, (char)*c);
        else
            buf_printf(&out, "%%%02X", *c);
    }
    return buf_take(&out);
}

char *url_next_link(const char *header)
{
    const char *start;
    const char *end;

    while (header && (start = strchr(header, '<')) && (end = strchr(start, '>'))) {
        AUTO_FREE char *parameters = xstrndup(end, strcspn(end, "<"));

        if (strstr(parameters, "rel=\"next\""))
            return xstrndup(start + 1, (size_t)(end - start) - 1);
        header = end;
    }
    return NULL;
}

/* Returns the host, and points *path at what follows it and its port. */
static char *split_address(const char *address, const char **path)
{
    struct url_parts parts = url_split(address);

    *path = parts.path + strspn(parts.path, ":/");
    return xstrndup(parts.host, (size_t)(parts.port - parts.host));
}

char *url_repository(const char *remote, const char *server)
{
    const char *path;
    const char *root;
    AUTO_FREE char *host = split_address(remote, &path);
    AUTO_FREE char *server_host = split_address(server, &root);
    size_t length;

    if (strcasecmp(host, server_host) != 0)
        return NULL;
    if (*root && text_starts(path, root) && path[strlen(root)] == '/')
        path += strlen(root) + 1;
    length = strlen(path) - text_ends(path, "/");
    if (length > strlen(".git") && text_starts(path + length - strlen(".git"), ".git"))
        length -= strlen(".git");
    return xstrndup(path, length);
}
