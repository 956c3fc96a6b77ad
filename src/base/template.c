#include "base/template.h"

#include <string.h>

const char *template_text(const char *name)
{
    for (const struct template_file *file = template_files; file->name; file++)
        if (strcmp(file->name, name) == 0)
            return file->text;
    abort();
}

void template_render(struct buf *out, const char *name, const struct strmap *values)
{
    const char *text = template_text(name);
    const char *mark;

    while ((mark = strchr(text, '@'))) {
        size_t length = strspn(mark + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
        AUTO_FREE char *key = xstrndup(mark + 1, length);
        const char *value = mark[length + 1] == '@' ? strmap_get(values, key) : NULL;

        buf_add(out, text, (size_t)(mark - text));
        buf_puts(out, value ? value : "@");
        text = value ? mark + length + 2 : mark + 1;
    }
    buf_puts(out, text);
}
