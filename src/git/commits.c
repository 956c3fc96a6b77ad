#include "git/commits.h"

#include <string.h>

#include "base/text.h"
#include "git/invoke.h"

bool git_is_commit_id(const char *text)
{
    size_t length = text ? strspn(text, "0123456789abcdef") : 0;

    return (length == 40 || length == 64) && !text[length];
}

struct short_id git_short_id(const char *commit)
{
    struct short_id id = {0};

    if (commit)
        memcpy(id.text, commit, strnlen(commit, sizeof(id.text) - 1));
    return id;
}

/* Also keeps text from a server from being read as an option. */
static int check_id(const char *commit, struct error *err)
{
    return git_is_commit_id(commit) ? 0 : fail(err, "'%s' is no commit id", text_or(commit, ""));
}

char *git_resolve(const char *repository, const char *revision, struct error *err)
{
    AUTO_FREE char *object = NULL;
    AUTO_FREE char *commit = NULL;

    /* In two steps, since a suffix would become part of a revision like ":/text". */
    if (*revision != '-')
        object = git_ask(repository, NULL, "rev-parse", "--verify", revision, NULL);
    if (git_is_commit_id(object)) {
        AUTO_FREE char *peeled = xasprintf("%s^{commit}", object);

        commit = git_ask(repository, NULL, "rev-parse", "--verify", peeled, NULL);
    }
    if (!commit && git_do(repository, err, "rev-parse", "--git-dir", NULL) == 0)
        fail(err, "there is no commit '%s' in the repository", revision);
    return STEAL(commit);
}

bool git_has_commit(const char *repository, const char *commit)
{
    /* A killed fetch may leave a commit without its files; this walks all that no ref vouches for.
     */
    return git_is_commit_id(commit) && git_do(repository, NULL, "rev-list", "--quiet", "--objects",
                                              commit, "--not", "--all", "--", NULL) == 0;
}

char *git_merge_base(const char *repository, const char *a, const char *b, struct error *err)
{
    if (check_id(a, err) < 0 || check_id(b, err) < 0)
        return NULL;
    char *base = git_ask(repository, err, "merge-base", a, b, NULL);
    if (!base)
        fail_context(err, "cannot find a common ancestor of %s and %s", git_short_id(a).text,
                     git_short_id(b).text);
    return base;
}

int git_changed_paths(const char *repository, const char *base, const char *head,
                      struct strv *paths, struct error *err)
{
    AUTO(process) struct process git = {0};

    if (check_id(base, err) < 0 || check_id(head, err) < 0)
        return -1;
    git_begin(&git, repository);
    strv_push_all(&git.argv, "diff-tree", "-r", "-z", "--name-only", "--no-renames",
                  "--ignore-submodules=none", base, head, NULL);
    if (git_finish(&git, err) < 0)
        return fail_context(err, "cannot compare %s with %s", git_short_id(base).text,
                            git_short_id(head).text);
    git_items(&git, paths);
    return 0;
}

char *git_message(const char *repository, const char *commit, struct error *err)
{
    if (check_id(commit, err) < 0)
        return NULL;
    AUTO_FREE char *object = git_ask(repository, err, "cat-file", "commit", commit, NULL);
    if (!object)
        return NULL;
    const char *gap = strstr(object, "\n\n");
    return xstrdup(gap ? gap + 2 : "");
}

char *git_file_text(const char *repository, const char *commit, const char *path, struct error *err)
{
    if (check_id(commit, err) < 0)
        return NULL;
    AUTO_FREE char *object = xasprintf("%s:%s", commit, path);
    return git_ask(repository, err, "cat-file", "blob", object, NULL);
}

int git_log(const char *repository, const char *base, const char *head, struct git_log *log,
            struct error *err)
{
    AUTO(strv) struct strv lines = {0};

    if ((base && check_id(base, err) < 0) || check_id(head, err) < 0)
        return -1;
    AUTO_FREE char *limit = base ? xasprintf("^%s", base) : xstrdup("-n1");
    AUTO_FREE char *text = git_ask(repository, err, "rev-list", "--topo-order", "--encoding=UTF-8",
                                   "--format=>%an%n>%s", limit, head, "--", NULL);
    if (!text)
        return fail_context(err, "cannot list the commits up to %s", git_short_id(head).text);
    strv_split(&lines, text, "\n");
    for (size_t i = 0; i + 2 < lines.count; i += 3)
        *VEC_PUSH(log) = (struct git_commit){.id = xstrdup(lines.items[i] + strlen("commit ")),
                                             .author = xstrdup(lines.items[i + 1] + 1),
                                             .subject = xstrdup(lines.items[i + 2] + 1)};
    return 0;
}

void git_log_clear(struct git_log *log)
{
    VEC_EACH (commit, log) {
        free(commit->id);
        free(commit->author);
        free(commit->subject);
    }
    free(log->items);
    *log = (struct git_log){0};
}

int git_suspects(const char *repository, const char *bad, const struct strv *good,
                 struct strv *commits, struct error *err)
{
    AUTO(process) struct process git = {0};
    AUTO(strv) struct strv lines = {0};

    if (check_id(bad, err) < 0)
        return -1;
    VEC_EACH (commit, good)
        if (check_id(*commit, err) < 0)
            return -1;
    git_begin(&git, repository);
    strv_push_all(&git.argv, "rev-list", "--bisect-all", bad, "--not", NULL);
    strv_extend(&git.argv, good);
    strv_push(&git.argv, "--");
    if (git_finish(&git, err) < 0)
        return fail_context(err, "cannot list the commits up to %s", git_short_id(bad).text);
    strv_split(&lines, buf_text(&git.output), "\n");
    VEC_EACH (line, &lines)
        strv_push_owned(commits, xstrndup(*line, strcspn(*line, " ")));
    return 0;
}
