#include "checks/failure.h"

#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "base/dir.h"
#include "base/text.h"
#include "checks/cause.h"

enum {
    PLACES_TRIED = 8, /* each costs requests to a file server */
    LAST_WORDS = 300,
    BEFORE_CAUSE = FAILURE_OUTPUT_MAX / 4
};

/* The path from the workspace to a file that exists in it, or NULL. */
static char *source_file(const char *workspace, const char *name)
{
    /* A compiler that ran in a build folder knows the file as ../src/file.c. */
    while (text_starts(name, "../"))
        name += 3;

    AUTO_FREE char *path = path_join(workspace, name);
    AUTO_FREE char *real = realpath(path, NULL);
    AUTO_FREE char *root = real ? realpath(workspace, NULL) : NULL;
    struct stat status;

    if (!root || stat(real, &status) < 0 || !S_ISREG(status.st_mode))
        return NULL;
    return xstrdup(path_below(real, root));
}

/* How a line names a place: `before`, the file, `between` and the number. */
static const struct place_form {
    const char *before;
    const char *between;
} place_forms[] = {
    {"at ", ":"},                     /* Catch2 */
    {"Test failed at ", ":"},         /* ReTestItems */
    {"Error during test at ", ":"},   /* the same */
    {"(in test file ", ", line "},    /* bats */
    {"- file   : ", "\n- line   : "}, /* Boost.Test */
    {"", ":"},
};

/* Returns what follows the place that `line` starts with, or NULL. Sets `name` and `number`. */
static const char *read_place(const char *line, char **name, long *number)
{
    const struct place_form *form = place_forms;

    while (!text_starts(line, form->before))
        form++;
    line += strlen(form->before);

    size_t length = strcspn(line, (const char[]){form->between[0], '\n', '\0'});
    if (length >= PATH_MAX || !memchr(line, '.', length) ||
        !text_starts(line + length, form->between))
        return NULL;

    const char *digits = line + length + strlen(form->between);
    const char *rest = digits + strspn(digits, "0123456789");
    if (rest == digits || rest - digits > 9 || !strchr(":)\n", *rest))
        return NULL;
    *name = xstrndup(line, length);
    *number = strtol(digits, NULL, 10);
    return rest + strspn(rest, ":) \n");
}

/* Finds the first line of `text` that starts with a place in the workspace, and returns what
 * follows. */
static const char *find_place(struct test_case *test, const char *text, const char *workspace)
{
    int tried = 0;

    for (; workspace && text && *text && tried < PLACES_TRIED; text = strchrnul(text, '\n')) {
        AUTO_FREE char *name = NULL;
        long line;

        text += strspn(text, "\n");
        const char *rest = read_place(text, &name, &line);
        if (!rest)
            continue;

        char *file = source_file(workspace, name);
        if (file) {
            replace(&test->file, file);
            test->line = line;
            return rest;
        }
        tried++;
    }
    return NULL;
}

/* Both give NULL for blank text. */
static char *head(const char *text, size_t max)
{
    AUTO_FREE char *kept = text_trim(text_utf8(text, strnlen(text, max)));

    return *kept ? STEAL(kept) : NULL;
}

/* From the start of a line, where that leaves something. */
static char *tail(const char *text, size_t max)
{
    size_t length = strlen(text);

    if (length > max) {
        const char *line = strchr(text += length - max, '\n');

        if (line && line[strspn(line, " \t\n")])
            text = line;
    }
    return head(text, max);
}

const char *failure_find_cause(struct cause *cause, const char *output, const char *workspace)
{
    if (cause_in_text(cause, output, strlen(output), workspace) <= RANK_COMPLAINT)
        return NULL;
    for (long line = 1; line < cause->line; line++)
        output = strchr(output, '\n') + 1;
    return output;
}

/* Its end, unless that would leave out the line at `cause`, which may be NULL. */
static char *kept_output(const char *all, const char *cause)
{
    if (!cause || strlen(cause) <= FAILURE_OUTPUT_MAX - BEFORE_CAUSE)
        return tail(all, FAILURE_OUTPUT_MAX);
    if (cause - all > BEFORE_CAUSE)
        all = strchr(cause - BEFORE_CAUSE, '\n') + 1;
    return head(all, FAILURE_OUTPUT_MAX);
}

void failure_describe(struct test_case *test, const char *details, const char *output,
                      const char *workspace)
{
    AUTO_FREE char *all = xasprintf("%s%s%s", output, *output && *details ? "\n" : "", details);
    const char *said = find_place(test, test->message, workspace);
    AUTO(cause) struct cause cause = {0};
    /* ctest gives no message at all, and the output of a whole program. */
    const char *why = test->message || *details ? NULL : failure_find_cause(&cause, all, workspace);

    test->output = kept_output(all, why);
    if (why) {
        AUTO_FREE char *line = xstrndup(why, strcspn(why, "\n"));

        if (!find_place(test, line, workspace))
            find_place(test, cause.text, workspace);
        test->message = STEAL(cause.text);
        return;
    }
    if (said) {
        replace(&test->message, head(said, FAILURE_MESSAGE_MAX));
    } else {
        said = find_place(test, details, workspace);
        if (!said)
            said = find_place(test, output, workspace);
    }
    /* ReFrame's message is only the stage, with which its text starts. */
    if (test->message && text_starts(details, test->message) &&
        text_starts(details + strlen(test->message), ": "))
        replace(&test->message, head(details, LAST_WORDS));
    if (!test->message && said)
        test->message = head(said, LAST_WORDS);
    if (!test->message)
        test->message = tail(all, LAST_WORDS);
}

void failure_relative_file(struct test_case *test, const char *workspace)
{
    const char *inside = workspace ? path_below(test->file, workspace) : NULL;

    if (inside)
        replace(&test->file, xstrdup(inside));
}
