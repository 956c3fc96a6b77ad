#include "checks/search.h"

#include <sys/param.h>
#include <unistd.h>

#include "base/file.h"

enum {
    SHORT_LINE = 256,
    QUOTED_BEFORE = 120,
    QUOTED_MAX = 1024
};

int searches_add(struct searches *searches, const char *pattern,
                 void (*found)(void *context, const struct match *match), void *context,
                 struct error *err)
{
    AUTO_FREE struct search *search = xcalloc(1, sizeof(*search));
    AUTO_FREE char *anchored = xasprintf("^.*%s", pattern);
    int code = regcomp(&search->regex, pattern, REG_EXTENDED);

    if (!code && (code = regcomp(&search->prefilter, anchored, REG_EXTENDED | REG_NOSUB)))
        regfree(&search->regex);
    if (code) {
        char why[200];

        regerror(code, NULL, why, sizeof(why));
        return fail(err, "it is not a regular expression: %s", why);
    }
    search->secrets = searches->secrets;
    search->found = found;
    search->context = context;
    *VEC_PUSH(&searches->list) = STEAL(search);
    return 0;
}

void searches_clear(struct searches *searches)
{
    VEC_EACH (search, &searches->list) {
        regfree(&(*search)->regex);
        regfree(&(*search)->prefilter);
        free(*search);
    }
    free(searches->list.items);
    *searches = (struct searches){0};
}

static char *masked_part(const struct secrets *secrets, const struct log_lines *window,
                         regoff_t from, regoff_t to)
{
    struct passage passage = {window->text, window->length, (size_t)from, (size_t)to};
    struct buf out = {0};

    secrets_mask(secrets, &passage, &out);
    return buf_take(&out);
}

static void report(const struct search *search, const struct log_lines *window,
                   const regmatch_t groups[2])
{
    regmatch_t group = groups[search->regex.re_nsub ? 1 : 0];
    regoff_t from = groups[0].rm_so > QUOTED_BEFORE ? groups[0].rm_so - QUOTED_BEFORE : 0;

    if (group.rm_so < 0)
        group = (regmatch_t){0};
    AUTO_FREE char *value = xstrndup(window->text + group.rm_so, group.rm_eo - group.rm_so);
    if (!secrets_any(search->secrets)) {
        search->found(search->context, &(struct match){value, value, window->text + from});
        return;
    }
    AUTO_FREE char *shown = masked_part(search->secrets, window, group.rm_so, group.rm_eo);
    AUTO_FREE char *line = masked_part(search->secrets, window, from,
                                       MIN(from + QUOTED_MAX, (regoff_t)window->length));
    search->found(search->context,
                  &(struct match){value, *value && !*shown ? SECRET_MASK : shown, line});
}

/* Reports the matches that start before `limit`. */
static void search_window(struct search *search, const struct log_lines *window, size_t limit,
                          int flags)
{
    /* regexec() starts afresh at each byte, which is quadratic for '([^ ]+) GB/s' on a long word.
     * The anchored form says in one pass whether there is anything to find. */
    if (window->length > SHORT_LINE && regexec(&search->prefilter, window->text, 0, NULL, flags))
        return;
    while (search->resume < limit) {
        regmatch_t groups[2] = {{(regoff_t)search->resume, (regoff_t)window->length}};

        if (regexec(&search->regex, window->text, 2, groups, flags | REG_STARTEND) ||
            (size_t)groups[0].rm_so >= limit)
            return;

        bool empty = groups[0].rm_so == groups[0].rm_eo;
        if (!empty || !search->resume)
            report(search, window, groups);
        search->resume = (size_t)groups[0].rm_eo + empty;
    }
}

static void search_line(void *context, const struct log_lines *window)
{
    struct searches *searches = context;

    VEC_EACH (each, &searches->list) {
        struct search *search = *each;

        if (window->unfinished) {
            search_window(search, window, LOG_STRIDE + 1, REG_NOTEOL);
            search->resume = search->resume > LOG_STRIDE ? search->resume - LOG_STRIDE : 1;
        } else {
            search_window(search, window, window->length + 1, 0);
            search->resume = 0;
        }
    }
}

int searches_run(struct searches *searches, const char *log, long tail, struct error *err)
{
    if (!searches->list.count)
        return 0;

    AUTO_CLOSE int fd = file_open_untrusted(log);
    struct log_lines lines = {search_line, searches};
    off_t from = fd >= 0 && tail ? lseek(fd, 0, SEEK_END) - tail : 0;

    if (fd < 0 || log_lines_read(&lines, &(struct masked_file){NULL, fd, from > 0 ? from : 0}) < 0)
        return fail_errno(err, "cannot read the step's output");
    return 0;
}
