#include "http/json.h"

#include <string.h>

#include "base/text.h"

void json_release(json_t **json)
{
    json_decref(*json);
    *json = NULL;
}

json_t *json_at(const json_t *json, const char *path)
{
    for (;;) {
        size_t length = strcspn(path, ".");
        AUTO_FREE char *key = xstrndup(path, length);
        json_t *value = json_object_get(json, key);

        if (!value || json_is_null(value))
            return NULL;
        if (!path[length])
            return value;
        json = value;
        path += length + 1;
    }
}

const char *json_text_at(const json_t *json, const char *path)
{
    return json_string_value(json_at(json, path));
}

long json_count_at(const json_t *json, const char *path)
{
    const json_t *value = json_at(json, path);

    if (json_is_integer(value))
        return json_integer_value(value) < 0 ? UNKNOWN : (long)json_integer_value(value);
    return text_count(json_string_value(value));
}

void json_set_text(json_t *object, const char *key, const char *text)
{
    AUTO_FREE char *valid = text ? text_utf8(text, strlen(text)) : NULL;

    if (valid)
        json_object_set_new(object, key, must(json_string(valid)));
}

void json_set_cut(json_t *object, const char *key, const char *text, size_t max)
{
    AUTO_FREE char *valid = text ? text_utf8(text, strlen(text)) : NULL;

    if (valid && strlen(valid) > max) {
        while (max > 0 && ((unsigned char)valid[max] & 0xc0) == 0x80)
            max--;
        valid[max] = '\0';
    }
    json_set_text(object, key, valid);
}
