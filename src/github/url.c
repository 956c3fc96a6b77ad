#include "github/url.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/buf.h"
#include "base/text.h"

char *url_origin(const char *url)
{
    bool secure = url && strncasecmp(url, "https://", strlen("https://")) == 0;
    const char *default_port = secure ? ":443" : ":80";
    const char *host;
    size_t length;
    char *origin;

    if (!secure && (!url || strncasecmp(url, "http://", strlen("http://")) != 0))
        return NULL;
    for (const char *c = url; *c; c++)
        if ((unsigned char)*c <= ' ' || *c == 0x7f)
            return NULL;
    host = strstr(url, "//") + 2;
    length = strcspn(host, "/?#");
    if (length == 0 || strcspn(host, "@\\") < length)
        return NULL;
    origin = xstrndup(url, (size_t)(host - url) + length);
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
    AUTO_FREE char *bare = xstrndup(url, strcspn(url, "?#"));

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
