#include "archive/pack_tree.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "archive/tree.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

/* One call of pack_tree() or pack_matching(). */
struct walk {
    struct pack *pack;
    struct strv pattern; /* its names */
    struct tree_mark except;
    const char *except_path; /* these two without links; either may be NULL */
    const char *top;
    VEC(char *) way; /* the folders whose links have led here */
    bool matching;
    int depth;
    long files;
    struct error *err;
};

static int put_file(struct walk *walk, int parent, const char *leaf, const char *name)
{
    struct stat status;
    AUTO_CLOSE int fd = file_open_untrusted_at(parent, leaf, &status);

    if (fd < 0)
        return 0;
    walk->files++;
    return pack_file(walk->pack, name, fd, status, walk->matching, walk->err);
}

static int put_link(struct walk *walk, int parent, const char *leaf, const char *name,
                    const struct stat *status)
{
    AUTO_FREE char *text = file_link_text_at(parent, leaf);

    if (!text)
        return 0;
    walk->files++;
    return pack_link(walk->pack, name, text, status, walk->matching, walk->err);
}

/* Returns the open folder and its names, or -1 for one that is left out. */
static int enter(struct walk *walk, int parent, const char *leaf, struct strv *names)
{
    int fd = walk->depth < TREE_DEPTH_MAX ? tree_open_folder(parent, leaf) : -1;
    struct stat status;

    if (fd >= 0 && (fstat(fd, &status) < 0 || tree_is_marked(&walk->except, &status))) {
        close(fd);
        return -1;
    }
    if (fd >= 0)
        tree_names(fd, names); /* what could be listed is still worth having */
    return fd;
}

static char *name_below(const struct walk *walk, const char *name, const char *leaf)
{
    char *shown = pack_masked(walk->pack, leaf);

    if (*name)
        replace(&shown, path_join(name, shown));
    return shown;
}

static bool is_left_out(const struct walk *walk, const char *leaf)
{
    return walk->matching && text_same(leaf, ".git");
}

static int put_whole(struct walk *walk, int parent, const char *leaf, const char *name)
{
    struct stat status;

    if (fstatat(parent, leaf, &status, AT_SYMLINK_NOFOLLOW) < 0)
        return 0;
    if (S_ISREG(status.st_mode))
        return put_file(walk, parent, leaf, name);
    if (S_ISLNK(status.st_mode))
        return put_link(walk, parent, leaf, name, &status);

    AUTO(strv) struct strv names = {0};
    AUTO_CLOSE int folder = enter(walk, parent, leaf, &names);
    int outcome = 0;

    if (folder >= 0 && *name)
        outcome = pack_folder(walk->pack, name, &status, walk->err);
    walk->depth++;
    for (size_t i = 0; i < names.count && outcome >= 0; i++) {
        AUTO_FREE char *inner = name_below(walk, name, names.items[i]);

        if (!is_left_out(walk, names.items[i]))
            outcome = put_whole(walk, folder, names.items[i], inner);
    }
    walk->depth--;
    return outcome;
}

long pack_tree(struct pack *pack, const char *name, const char *root, const char *relative,
               struct error *err)
{
    struct walk walk = {.pack = pack, .err = err};
    AUTO_FREE char *above = path_folder(relative);
    AUTO_CLOSE int parent = tree_open_below(root, above);
    const char *leaf = text_or(basename(relative), ".");

    if (parent < 0 || text_same(leaf, ".."))
        return 0;
    return put_whole(&walk, parent, leaf, name) < 0 ? -1 : walk.files;
}

/* `reached[i]` says that the path so far matches the pattern's first i names. Keeping every such
 * position at once visits each file once, however many ** there are. */
static void reach(const struct strv *pattern, bool *reached, size_t position)
{
    reached[position] = true;
    while (position < pattern->count && text_same(pattern->items[position], "**"))
        reached[++position] = true;
}

/* The positions after one more name, or NULL if there are none. No ** goes through a link. */
static bool *advance(const struct strv *pattern, const bool *reached, const char *leaf,
                     bool is_link)
{
    AUTO_FREE bool *next = xcalloc(pattern->count + 1, sizeof(*next));
    bool any = false;

    for (size_t i = 0; i < pattern->count; i++) {
        bool stays = text_same(pattern->items[i], "**");

        if (reached[i] && !(stays && is_link) &&
            fnmatch(pattern->items[i], leaf, FNM_PERIOD) == 0) {
            reach(pattern, next, stays ? i : i + 1);
            any = true;
        }
    }
    return any ? STEAL(next) : NULL;
}

/* A link is followed to what a pattern could name without it, unless that leads back to where the
 * walk has come from. */
static bool may_follow(const struct walk *walk, const char *target)
{
    const char *inside = path_below(target, walk->top);
    AUTO_FREE char *framed = xasprintf("/%s/", text_or(inside, ""));

    VEC_EACH (folder, &walk->way)
        if (path_below(*folder, target))
            return false;
    return inside && !strstr(framed, "/.git/") &&
           !(walk->except_path && path_below(walk->except_path, walk->top) &&
             path_below(target, walk->except_path));
}

static int put_matches(struct walk *walk, int parent, const char *leaf, const char *name,
                       const bool *reached);

/* The target is opened from the top and through no link, whatever has changed meanwhile. */
static int put_target(struct walk *walk, const char *target, const char *name, const bool *reached)
{
    AUTO_FREE char *above = path_folder(path_below(target, walk->top));
    AUTO_CLOSE int parent = tree_open_below(walk->top, above);
    long before = walk->files;

    if (parent >= 0 && put_matches(walk, parent, basename(target), name, reached) < 0)
        return -1;
    if (walk->files > before)
        pack_reserve(walk->pack, name);
    return 0;
}

/* `reached` is that of the folder. */
static int put_entry(struct walk *walk, int folder, const char *leaf, const char *folder_name,
                     const bool *reached)
{
    AUTO_FREE bool *next = advance(&walk->pattern, reached, leaf, false);

    if (!next || is_left_out(walk, leaf))
        return 0;
    AUTO_FREE char *name = name_below(walk, folder_name, leaf);
    AUTO_FREE bool *through = advance(&walk->pattern, reached, leaf, true);
    AUTO_FREE char *link = through && walk->top ? file_link_text_at(folder, leaf) : NULL;
    AUTO_FREE char *target = link ? tree_real_path(folder, leaf) : NULL;
    char *here = target ? tree_real_path(folder, ".") : NULL;

    if (!here)
        return put_matches(walk, folder, leaf, name, next);
    *VEC_PUSH(&walk->way) = here;
    int outcome = may_follow(walk, target) ? put_target(walk, target, name, through)
                                           : put_matches(walk, folder, leaf, name, next);
    free(walk->way.items[--walk->way.count]);
    return outcome;
}

static int put_matches(struct walk *walk, int parent, const char *leaf, const char *name,
                       const bool *reached)
{
    if (reached[walk->pattern.count])
        return put_whole(walk, parent, leaf, name);

    AUTO(strv) struct strv names = {0};
    AUTO_CLOSE int folder = enter(walk, parent, leaf, &names);
    int outcome = 0;

    walk->depth++;
    for (size_t i = 0; i < names.count && outcome >= 0; i++)
        outcome = put_entry(walk, folder, names.items[i], name, reached);
    walk->depth--;
    return outcome;
}

long pack_matching(struct pack *pack, const char *name, int top, const char *pattern,
                   const char *except, struct error *err)
{
    AUTO_FREE char *except_path = except ? realpath(except, NULL) : NULL;
    AUTO_FREE char *top_path = tree_real_path(top, ".");
    struct walk walk = {.pack = pack,
                        .except = tree_mark(except),
                        .except_path = except_path,
                        .top = top_path,
                        .matching = true,
                        .err = err};
    AUTO(strv) struct strv parts = {0};

    if (top < 0 || !*pattern)
        return 0;
    strv_split(&parts, pattern, "/");
    for (size_t i = 0; i < parts.count; i++)
        if (!text_same(parts.items[i], "."))
            strv_push(&walk.pattern, parts.items[i]);

    AUTO_FREE bool *reached = xcalloc(walk.pattern.count + 1, sizeof(*reached));
    reach(&walk.pattern, reached, 0);
    int outcome = put_matches(&walk, top, ".", name, reached);
    strv_clear(&walk.pattern);
    free(walk.way.items);
    return outcome < 0 ? -1 : walk.files;
}
