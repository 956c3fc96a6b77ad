#include "report/html.h"

#include <errno.h>
#include <string.h>

#include "base/file.h"
#include "base/template.h"
#include "base/text.h"

enum {
    FLUSH_AT = 64 * 1024,
    TITLE_MAX = 200
};

/* No text that we put in the page holds this control character. */
static const char records_mark[] = "\1";

static void flush(struct html *html)
{
    if (!html->failure && fd_write(html->fd, html->pending.data, html->pending.length) < 0)
        html->failure = errno;
    buf_truncate(&html->pending, 0);
}

static void set_text(struct strmap *values, const char *key, const char *text)
{
    AUTO(buf) struct buf escaped = {0};

    for (; *text; text++) {
        if (*text == '<' || *text == '&')
            buf_puts(&escaped, *text == '<' ? "&lt;" : "&amp;");
        else if (*text != *records_mark)
            buf_putc(&escaped, *text);
    }
    strmap_set(values, key, buf_text(&escaped));
}

void html_begin(struct html *html, int fd, const char *title, const char *const *scripts,
                const char *plain)
{
    AUTO_FREE char *line = text_line(title, TITLE_MAX);
    AUTO(buf) struct buf code = {0};
    AUTO(strmap) struct strmap values = {0};

    *html = (struct html){.fd = fd};
    buf_puts(&code, template_text("page-parts.js"));
    buf_puts(&code, template_text("page-charts.js"));
    for (; *scripts; scripts++)
        buf_puts(&code, template_text(*scripts));
    set_text(&values, "TITLE", line);
    set_text(&values, "PLAIN", plain);
    strmap_set(&values, "STYLE", template_text("page.css"));
    strmap_set(&values, "SCRIPT", code.data);
    strmap_set(&values, "RECORDS", records_mark);
    template_render(&html->pending, "page.html", &values);
    size_t head = strcspn(html->pending.data, records_mark);
    html->ending = xstrdup(html->pending.data + head + 1);
    buf_truncate(&html->pending, head);
}

void html_json(struct html *html, const char *kind, const char *json)
{
    struct buf *out = &html->pending;

    buf_puts(out, kind);
    buf_putc(out, ' ');
    /* Only '<' can end the element, and only a line's end the record. */
    while (*json) {
        size_t plain = strcspn(json, "<\r\n");

        buf_add(out, json, plain);
        json += plain;
        if (*json && *json++ == '<')
            buf_puts(out, "\\u003c");
    }
    buf_putc(out, '\n');
    if (out->length >= FLUSH_AT)
        flush(html);
}

void html_record(struct html *html, const char *kind, const struct shape *shape, const void *object)
{
    AUTO_FREE char *json = shape_format(shape, object, SHAPE_LINE);

    html_json(html, kind, json);
}

int html_end(struct html *html)
{
    buf_puts(&html->pending, html->ending);
    flush(html);
    errno = html->failure;
    return html->failure ? -1 : 0;
}

void html_clear(struct html *html)
{
    buf_clear(&html->pending);
    replace(&html->ending, NULL);
}
