#include "git/history.h"

#include <string.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "git/commits.h"
#include "git/invoke.h"
#include "git/local_fetch.h"

/* The index is that of the commit, so what differs in the copy shows as a change. */
static int set_head(const char *folder, const char *source, const char *commit, struct error *err)
{
    AUTO_FREE char *branch = git_ask(source, NULL, "symbolic-ref", "-q", "HEAD", NULL);
    int status = branch ? git_do(folder, err, "symbolic-ref", "HEAD", branch, NULL)
                        : git_do(folder, err, "update-ref", "--no-deref", "HEAD", commit, NULL);

    if (status < 0 || git_do(folder, err, "read-tree", commit, NULL) < 0 ||
        git_do(folder, err, "config", "submodule.active", ".", NULL) < 0)
        return -1;
    git_do(folder, NULL, "update-index", "-q", "--ignore-submodules", "--refresh", NULL);
    return 0;
}

/* A job may have been in the copy, and have put a link in place of a submodule. */
static bool is_plain_folder(const char *top, const char *path)
{
    AUTO_FREE char *real_top = realpath(top, NULL);
    AUTO_FREE char *expected = real_top ? path_join(real_top, path) : NULL;
    AUTO_FREE char *real = expected ? realpath(expected, NULL) : NULL;

    return real && text_same(real, expected);
}

static int copy_submodules(const char *source, const char *folder, struct error *err)
{
    AUTO(process) struct process git = {0};
    AUTO(strv) struct strv entries = {0};

    git_begin(&git, source);
    git.max_output = (size_t)1 << 30;
    strv_push_all(&git.argv, "ls-files", "-z", "--stage", NULL);
    if (git_finish(&git, err) < 0)
        return -1;
    git_items(&git, &entries);
    VEC_EACH (entry, &entries) {
        const char *tab = text_starts(*entry, "160000 ") ? strchr(*entry, '\t') : NULL;

        if (!tab || !is_plain_folder(source, tab + 1))
            continue;
        AUTO_FREE char *from = path_join(source, tab + 1);
        AUTO_FREE char *marker = path_join(from, ".git");
        AUTO_FREE char *to = path_join(folder, tab + 1);
        if (file_exists(marker) && git_history_copy(from, to, err) < 0)
            return -1;
    }
    return 0;
}

int git_history_copy(const char *source, const char *folder, struct error *err)
{
    AUTO_FREE char *commit = git_resolve(source, "HEAD", NULL);
    AUTO_FREE char *top = git_ask(source, NULL, "rev-parse", "--show-toplevel", NULL);
    AUTO_FREE char *url = git_ask(source, NULL, "config", "remote.origin.url", NULL);
    AUTO_FREE char *old = path_join(folder, ".git");

    if (!commit || !top)
        return 0;
    if (dir_remove(old, err) < 0 || local_init(folder, url, err) < 0 ||
        local_fetch_history(folder, top, commit, (struct local_refs){"refs/tags/*"}, err) < 0 ||
        set_head(folder, source, commit, err) < 0)
        return fail_context(err, "cannot copy the git history of '%s'", source);
    return copy_submodules(source, folder, err);
}

void git_history_check(const char *source, const struct notifier *notifier)
{
    AUTO_FREE char *commit = git_resolve(source, "HEAD", NULL);
    AUTO_FREE char *shallow = git_ask(source, NULL, "rev-parse", "--is-shallow-repository", NULL);

    if (!commit)
        notify(notifier, "'git-history' finds no commit here, or no git, so jobs get no history");
    else if (text_same(shallow, "true"))
        notify(notifier,
               "'git-history' finds a shallow clone, so jobs lack history and tags; give "
               "actions/checkout 'fetch-depth: 0', or run 'git fetch --unshallow --tags'");
}
