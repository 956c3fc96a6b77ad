#include "store/lasting.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"
#include "base/random.h"
#include "base/text.h"

static const char *const mark_prefixes[LASTING_STATES] = {"gone.", "free.", "held.", "spoilt."};

void lasting_clear(struct lasting *lasting)
{
    free(lasting->folder);
    free(lasting->run);
    *lasting = (struct lasting){0};
}

void lastings_clear(struct lastings *list)
{
    VEC_EACH (lasting, list)
        lasting_clear(lasting);
    free(list->items);
    *list = (struct lastings){0};
}

static char *mark_name(enum lasting_state state, const char *run)
{
    return xasprintf("%s%s", mark_prefixes[state], run);
}

void lasting_read(struct lasting *lasting, const char *folder)
{
    AUTO_FREE char *sources = path_join(folder, LASTING_SOURCES);
    AUTO(strv) struct strv names = {0};

    lasting->folder = xstrdup(folder);
    dir_list(folder, &names, NULL);
    lasting->used = fmax(file_time(sources), 0);
    VEC_EACH (name, &names) {
        for (enum lasting_state state = 0; state < LASTING_STATES; state++) {
            if (!text_starts(*name, mark_prefixes[state]))
                continue;
            lasting->state = state;
            replace(&lasting->run, xstrdup(*name + strlen(mark_prefixes[state])));
        }
    }
}

static int by_last_use(const void *left, const void *right)
{
    double gap = ((const struct lasting *)right)->used - ((const struct lasting *)left)->used;

    return (gap > 0) - (gap < 0);
}

void lasting_list(struct lastings *list, const char *family)
{
    AUTO(strv) struct strv names = {0};

    dir_list(family, &names, NULL);
    VEC_EACH (name, &names) {
        AUTO_FREE char *folder = path_join(family, *name);

        lasting_read(VEC_PUSH(list), folder);
    }
    if (list->count)
        qsort(list->items, list->count, sizeof(*list->items), by_last_use);
}

int lasting_make(struct lasting *lasting, const char *family, const char *run, struct error *err)
{
    AUTO_FREE char *token = random_token(10);
    AUTO_FREE char *mark = mark_name(LASTING_HELD, run);

    *lasting = (struct lasting){path_join(family, token), LASTING_HELD, xstrdup(run)};
    /* gc may remove the family's folder while it is empty. */
    if (dir_make(lasting->folder, 0700, NULL) < 0 && dir_make(lasting->folder, 0700, err) < 0)
        return -1;
    if (!mark_set(lasting->folder, mark, "-"))
        return fail_errno(err, "cannot write in '%s'", lasting->folder);
    return 0;
}

bool lasting_change(struct lasting *lasting, enum lasting_state state, const char *run)
{
    if (!lasting->run)
        return false;
    AUTO_FREE char *old_name = mark_name(lasting->state, lasting->run);
    AUTO_FREE char *new_name = mark_name(state, run);
    AUTO_FREE char *from = path_join(lasting->folder, old_name);
    AUTO_FREE char *to = path_join(lasting->folder, new_name);

    /* NFS may report a rename as failed when it has sent it twice. */
    if (rename(from, to) < 0) {
        dir_refresh(lasting->folder);
        AUTO_FREE char *made = file_link_text(to);
        if (!made)
            return false;
    }
    lasting->state = state;
    replace(&lasting->run, xstrdup(run));
    return true;
}

char *lasting_files(const struct lasting *lasting)
{
    return path_join(lasting->folder, LASTING_FILES);
}
