#include "git/tree.h"

#include <string.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "git/invoke.h"
#include "git/url.h"

/* A huge tree on a slow file system must not hold up a submission. */
enum {
    STATUS_TIMEOUT = 10
};

/* Each item is KEY, a newline and the value. Status 1 means that there is none. */
static bool read_config(const char *folder, struct strv *config)
{
    AUTO(process) struct process git = {0};

    git_begin(&git, folder);
    strv_push_all(&git.argv, "config", "-z", "--get-regexp", "^(remote|branch|filter|submodule)\\.",
                  NULL);
    if (process_run(&git, NULL) < 0 || git.status > 1)
        return false;
    git_items(&git, config);
    return true;
}

static const char *config_value(const struct strv *config, const char *section, const char *name,
                                const char *key)
{
    AUTO_FREE char *start = xasprintf("%s.%s.%s\n", section, name, key);

    VEC_EACH (item, config)
        if (text_starts(*item, start))
            return *item + strlen(start);
    return NULL;
}

static void read_parents(struct git_tree *tree, const char *folder)
{
    AUTO_FREE char *object = git_ask(folder, NULL, "cat-file", "commit", tree->commit, NULL);
    AUTO(strv) struct strv lines = {0};

    strv_split(&lines, text_or(object, ""), "\n");
    for (size_t i = 1; i < lines.count && text_starts(lines.items[i], "parent "); i++)
        strv_push(&tree->parents, lines.items[i] + strlen("parent "));
}

static void read_remote(struct git_tree *tree, const char *folder, const struct strv *config)
{
    const char *name = tree->branch ? config_value(config, "branch", tree->branch, "remote") : NULL;

    if (!name || !config_value(config, "remote", name, "url"))
        name = "origin";
    const char *url = config_value(config, "remote", name, "url");
    if (!url)
        return;
    tree->remote = git_url_public(url);

    AUTO_FREE char *prefix = xasprintf("refs/remotes/%s/", name);
    AUTO_FREE char *head = xasprintf("%sHEAD", prefix);
    AUTO_FREE char *target = git_ask(folder, NULL, "symbolic-ref", "-q", head, NULL);
    if (target && text_starts(target, prefix))
        tree->default_branch = xstrdup(target + strlen(prefix));

    AUTO_FREE char *unpushed =
        git_ask(folder, NULL, "rev-list", "-n1", tree->commit, "--not", "--remotes", "--", NULL);
    tree->pushed = text_same(unpushed, "");
}

/* Comparing files would run the config's filters, and those of each submodule's config. */
static bool are_own_files_clean(const char *folder, const struct strv *config, double timeout)
{
    AUTO(process) struct process git = {0};

    git_begin(&git, folder);
    for (size_t i = 0; i < config->count; i++) {
        const char *item = config->items[i];
        AUTO_FREE char *key = xstrndup(item, strcspn(item, "\n"));

        if (!text_starts(key, "filter."))
            continue;
        if (strchr(key, '=')) /* -c could not switch it off */
            return false;
        git_set(&git, "%s=", key);
    }
    strv_push_all(&git.argv, "status", "--porcelain", "--untracked-files=no",
                  "--ignore-submodules=dirty", NULL);
    git.timeout = timeout;
    return git_finish(&git, NULL) == 0 && git.output.length == 0;
}

static bool list_submodules(const char *folder, const struct strv *config, struct strv *folders)
{
    AUTO(process) struct process git = {0};
    AUTO(strv) struct strv entries = {0};
    bool any = false;

    VEC_EACH (item, config)
        any |= text_starts(*item, "submodule.");
    if (!any)
        return true;
    git_begin(&git, folder);
    strv_push_all(&git.argv, "--no-literal-pathspecs", "ls-files", "-z", "--stage", "--", ":/",
                  NULL);
    if (git_finish(&git, NULL) < 0)
        return false;
    git_items(&git, &entries);
    VEC_EACH (entry, &entries)
        if (text_starts(*entry, "160000 ") && strchr(*entry, '\t'))
            strv_push_owned(folders, path_join(folder, strchr(*entry, '\t') + 1));
    return true;
}

static bool is_clean(const char *folder, const struct strv *config, double deadline)
{
    AUTO(strv) struct strv submodules = {0};
    double left = deadline - clock_now();

    if (left <= 0 || !are_own_files_clean(folder, config, left) ||
        !list_submodules(folder, config, &submodules))
        return false;
    VEC_EACH (submodule, &submodules) {
        AUTO_FREE char *checked_out = path_join(*submodule, ".git");
        AUTO(strv) struct strv its_config = {0};

        if (file_exists(checked_out) &&
            (!read_config(*submodule, &its_config) || !is_clean(*submodule, &its_config, deadline)))
            return false;
    }
    return true;
}

void git_describe(struct git_tree *tree, const char *folder)
{
    AUTO_FREE char *head =
        git_ask(folder, NULL, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD", "--", NULL);
    AUTO(strv) struct strv lines = {0};
    AUTO(strv) struct strv config = {0};

    strv_split(&lines, text_or(head, ""), "\n");
    if (lines.count < 2)
        return;
    tree->commit = xstrdup(lines.items[0]);
    if (text_starts(lines.items[1], "refs/heads/"))
        tree->branch = xstrdup(lines.items[1] + strlen("refs/heads/"));
    read_parents(tree, folder);
    if (!read_config(folder, &config))
        return;
    read_remote(tree, folder, &config);
    tree->clean = is_clean(folder, &config, clock_now() + STATUS_TIMEOUT);
}

char *git_subfolder(const char *folder)
{
    char *path = git_ask(folder, NULL, "rev-parse", "--show-prefix", NULL);

    if (path && text_ends(path, "/"))
        path[strlen(path) - 1] = '\0';
    return path;
}

void git_tree_clear(struct git_tree *tree)
{
    free(tree->commit);
    strv_clear(&tree->parents);
    free(tree->branch);
    free(tree->remote);
    free(tree->default_branch);
    *tree = (struct git_tree){0};
}
