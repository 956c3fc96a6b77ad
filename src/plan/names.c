#include "plan/names.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

enum {
    NAME_BYTES_MAX = 200 /* with what is put around it, it is still a file's name */
};

static int check(const char *name, bool spaces, struct error *err)
{
    AUTO_FREE char *slug = text_slug(name);

    for (size_t i = 1; spaces && name[i - 1] && name[i]; i++)
        if (name[i] == ' ' && name[i + 1])
            slug[i] = ' ';
    if (strlen(name) > NAME_BYTES_MAX)
        return fail(err, "a name has at most %d characters", NAME_BYTES_MAX);
    if (strcmp(slug, name) != 0)
        return fail(
            err,
            "'%s' cannot be a name: use ASCII letters and digits, then also '.', '_' and '-', "
            "as in '%s'",
            name, slug);
    return 0;
}

int name_check(const char *name, struct error *err)
{
    return check(name, false, err);
}

int step_name_check(const char *name, struct error *err)
{
    return check(name, true, err);
}

static int folded(char c)
{
    return !c || isalnum((unsigned char)c) ? tolower((unsigned char)c) : '_';
}

static int compare_folded(const void *left, const void *right)
{
    const char *a = *(char *const *)left;
    const char *b = *(char *const *)right;

    for (; *a && folded(*a) == folded(*b); a++)
        b++;
    return folded(*a) - folded(*b);
}

int names_distinct(const struct strv *names, struct error *err)
{
    AUTO(strv) struct strv sorted = {0};

    if (names->count < 2)
        return 0;
    strv_extend(&sorted, names);
    qsort(sorted.items, sorted.count, sizeof(*sorted.items), compare_folded);
    for (char **name = sorted.items; name[1]; name++) {
        if (strcmp(name[0], name[1]) == 0)
            return fail(err, "the name '%s' is given twice", name[0]);
        if (compare_folded(name, name + 1) == 0)
            return fail(err, "'%s' and '%s' differ only in case or punctuation; rename one",
                        name[0], name[1]);
    }
    return 0;
}
