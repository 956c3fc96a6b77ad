#include "plan/variable.h"

#include <ctype.h>

char *variable_take(const char **at)
{
    if (**at != '$')
        return NULL;
    bool braces = (*at)[1] == '{';
    const char *name = *at + 1 + braces;
    size_t length = 0;

    while (isalnum((unsigned char)name[length]) || name[length] == '_')
        length++;
    if (!length || isdigit((unsigned char)*name) || (braces && name[length] != '}'))
        return NULL;
    *at = name + length + braces;
    return xstrndup(name, length);
}

void variable_names(const char *text, struct strv *names)
{
    while (text && *text) {
        AUTO_FREE char *name = variable_take(&text);

        if (!name)
            text++;
        else if (!strv_has(names, name))
            strv_push(names, name);
    }
}
