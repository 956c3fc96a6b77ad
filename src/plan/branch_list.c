#include "plan/branch_list.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "plan/event_glob.h"

static bool has_wildcard(const char *entry)
{
    return strpbrk(entry, "*?[\\") != NULL;
}

static bool is_pattern(const struct strv *list, size_t index)
{
    for (size_t i = 0; *list->items[index] == '!' && i < index; i++)
        if (has_wildcard(list->items[i]))
            return true;
    return has_wildcard(list->items[index]);
}

int branch_list_read(const struct yaml_node *node, struct strv *list, struct error *err)
{
    if (yaml_node_list(node, list, err) < 0)
        return -1;
    for (size_t i = 0; i < list->count; i++)
        if (is_pattern(list, i) && event_glob_check(list->items[i], err) < 0)
            return yaml_node_locate_error(node, err);
    if (list->count && is_pattern(list, 0) && *list->items[0] == '!')
        return yaml_node_fail(node, err, "'!' undoes what stands before it, so start with \"**\"");
    return 0;
}

enum branch_match branch_list_match(const struct strv *list, const char *branch)
{
    enum branch_match match = BRANCH_UNFOLLOWED;

    for (size_t i = list->count; i--;) {
        const char *entry = list->items[i];

        if (!is_pattern(list, i)) {
            if (text_same(entry, branch))
                return BRANCH_NAMED;
        } else if (event_glob_matches(entry, branch)) {
            if (*entry == '!')
                break;
            match = BRANCH_MATCHED;
        }
    }
    return match;
}

static char *prefix_of(const char *pattern)
{
    size_t length = 0;

    while (isalnum((unsigned char)pattern[length]) ||
           (pattern[length] && strchr("_-/", pattern[length])))
        length++;
    length -= length && pattern[length] == '?';
    /* GitHub has no address that ends with a slash. */
    while (length && pattern[length - 1] == '/')
        length--;
    return xstrndup(pattern, length);
}

void branch_list_prefixes(const struct strv *list, struct strv *prefixes)
{
    for (size_t i = 0; i < list->count; i++) {
        AUTO_FREE char *prefix = prefix_of(list->items[i]);

        if (is_pattern(list, i) && *list->items[i] != '!' && !strv_has(prefixes, prefix))
            strv_push(prefixes, prefix);
    }
}

void branch_list_names(const struct strv *list, struct strv *names)
{
    VEC_EACH (entry, list)
        if (branch_list_match(list, *entry) == BRANCH_NAMED)
            strv_push(names, *entry);
}
