#include "sandbox/conf.h"

#include <string.h>

#include "base/text.h"

static bool same_key(const char *a, const char *b)
{
    size_t length = strcspn(a, "= \t");

    return length == strcspn(b, "= \t") && strncasecmp(a, b, length) == 0;
}

static bool has_key_of(const char *line, const char *const *keys)
{
    while (*keys && !same_key(line, *keys))
        keys++;
    return *keys;
}

static bool same_first_value(const char *a, const char *b)
{
    size_t length = strcspn(a, " \t");
    size_t key = strcspn(a, "= \t");

    return length == strcspn(b, " \t") && strncmp(a + key, b + key, length - key) == 0;
}

static char *merge_properties(const char *earlier, const char *later)
{
    AUTO(strv) struct strv old = {0};
    AUTO(strv) struct strv merged = {0};

    strv_split(&old, earlier, " \t");
    strv_split(&merged, later, " \t");
    size_t given = merged.count;
    VEC_EACH (property, &old) {
        bool changed = false;

        for (size_t i = 0; i < given; i++)
            changed |= same_key(merged.items[i], *property);
        if (!changed)
            strv_push(&merged, *property);
    }
    return strv_join(&merged, " ");
}

void conf_overlay(struct strv *lines, const char *line)
{
    static const char *const records[] = {"NodeName", "PartitionName", "NodeSet", "DownNodes",
                                          NULL};
    AUTO_FREE char *setting = text_trim(xstrdup(line));
    bool is_record = has_key_of(setting, records);

    /* A comment would swallow the properties that are merged in after it. */
    if (is_record)
        setting[strcspn(setting, "#")] = '\0';
    VEC_EACH (earlier, lines) {
        if (setting[0] == '#' || !strchr(setting, '=') || !same_key(*earlier, setting) ||
            (is_record && !same_first_value(*earlier, setting)))
            continue;
        replace(earlier, is_record ? merge_properties(*earlier, setting) : xstrdup(setting));
        return;
    }
    strv_push(lines, setting);
}
