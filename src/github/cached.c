/* A file has the ETag on its first line, the Link header on its second, and then the body. */
#include "github/cached.h"

#include <string.h>

#include "base/digest.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

void cached_clear(struct cached *cached)
{
    free(cached->path);
    buf_clear(&cached->text);
}

void cached_load(struct cached *cached, const char *folder, const char *url)
{
    AUTO_FREE char *name = digest_of(url);
    char *rest;

    cached->path = path_join(folder, name);
    if (file_read(cached->path, (size_t)2 * HTTP_BODY_MAX, &cached->text, NULL) < 0)
        return;
    rest = cached->text.data;
    cached->etag = strsep(&rest, "\n");
    cached->link = strsep(&rest, "\n");
    cached->body = rest;
    if (!rest || strchr(cached->etag, '\r'))
        cached->etag = NULL;
}

/* A cache that cannot be written only costs time. */
void cached_store(const struct cached *cached, const char *folder, const struct http_reply *reply)
{
    const char *etag = strmap_get(&reply->headers, "etag");
    AUTO_FREE char *text = NULL;

    if (!etag || dir_make(folder, 0700, NULL) < 0)
        return;
    text = xasprintf("%s\n%s\n%s", etag, text_or(strmap_get(&reply->headers, "link"), ""),
                     buf_text(&reply->body));
    file_replace(cached->path, text, NULL);
}
