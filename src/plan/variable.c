#include "plan/variable.h"

#include <string.h>

#include "base/buf.h"
#include "base/text.h"

char *variable_take(const char **at)
{
    if (**at != '$')
        return NULL;
    bool braces = (*at)[1] == '{';
    const char *name = *at + 1 + braces;
    size_t length = text_identifier_length(name);

    if (!length || (braces && name[length] != '}'))
        return NULL;
    *at = name + length + braces;
    return xstrndup(name, length);
}

char *variable_next(const char **at)
{
    for (; **at; ++*at) {
        char *name = variable_take(at);

        if (name)
            return name;
    }
    return NULL;
}

int variable_check(const char *text, struct error *err)
{
    for (const char *dollar = strchr(text, '$'); dollar; dollar = strchr(dollar, '$')) {
        AUTO_FREE char *name = variable_take(&dollar);

        if (!name)
            return fail(err, "only $NAME and ${NAME} expand in '%s'", text);
    }
    return 0;
}

void variable_names(const char *text, struct strv *names)
{
    while (text && *text) {
        AUTO_FREE char *name = variable_next(&text);

        if (name && !strv_has(names, name))
            strv_push(names, name);
    }
}

char *variable_expand(const char *text, const struct strmap *values, const char *escaped)
{
    AUTO(buf) struct buf expanded = {0};

    while (*text) {
        AUTO_FREE char *name = variable_take(&text);

        if (!name) {
            buf_putc(&expanded, *text++);
            continue;
        }
        const char *value = strmap_get(values, name);
        if (!value)
            return NULL;
        for (; *value; value++) {
            if (strchr(escaped, *value))
                buf_putc(&expanded, '\\');
            buf_putc(&expanded, *value);
        }
    }
    return buf_take(&expanded);
}
