#include "git/mirror.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/digest.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "git/commits.h"
#include "git/invoke.h"
#include "git/url.h"

/* Each fetch writes refs of its own below this, so no two want the same lock, and a lock that a
 * killed one leaves is in nobody's way. */
#define FETCHED "refs/fetched"

enum {
    REFS_KEPT = 7 * 24 * 60 * 60,
    GIT_FATAL = 128 /* git's exit status */
};

/* What makes a folder a repository. Git looks for one further up until HEAD is there. */
static const char *const frame[] = {"objects", "refs", "config", "HEAD"};

static bool has_frame(const char *mirror)
{
    for (size_t i = 0; i < COUNT_OF(frame); i++) {
        AUTO_FREE char *path = path_join(mirror, frame[i]);

        if (!file_exists(path))
            return false;
    }
    return true;
}

/* A mirror that is there already takes only the parts that it lacks. */
static int move_in(const char *fresh, const char *mirror, struct error *err)
{
    if (rename(fresh, mirror) == 0)
        return 0;
    for (size_t i = 0; i < COUNT_OF(frame); i++) {
        AUTO_FREE char *from = path_join(fresh, frame[i]);
        AUTO_FREE char *to = path_join(mirror, frame[i]);

        if (!file_exists(to) && rename(from, to) < 0 && !file_exists(to))
            return fail_errno(err, "cannot write '%s'", to);
    }
    return 0;
}

static int create(const char *path, const char *url, struct error *err)
{
    AUTO_FREE char *unique = random_token(8);
    AUTO_FREE char *fresh = xasprintf("%s.new-%s", path, unique);
    int status = 0;

    if (dir_make(fresh, 0700, err) < 0 ||
        git_do(fresh, err, "init", "--quiet", "--bare", "--template=", NULL) < 0 ||
        git_do(fresh, err, "config", "--", "remote.origin.url", url, NULL) < 0 ||
        move_in(fresh, path, err) < 0)
        status = -1;
    dir_remove(fresh, NULL);
    return status;
}

char *git_mirror(const struct git_access *access, const char *url, struct error *err)
{
    AUTO_FREE char *address = git_url_public(url);
    AUTO_FREE char *digest = digest_of(address);
    AUTO_FREE char *name = text_slug(strrchr(address, '/') ? strrchr(address, '/') + 1 : address);
    AUTO_FREE char *path = xasprintf("%s/%.16s-%.40s", access->mirrors, digest, name);

    if (utimensat(AT_FDCWD, path, NULL, 0) < 0 && create(path, address, err) < 0) {
        fail_context(err, "cannot make a mirror of '%s'", address);
        return NULL;
    }
    return STEAL(path);
}

/* Returns 1 if a ref leads to an object that is gone, else 0. It asks no remote. */
static int lacks_objects(const char *mirror, struct error *err)
{
    AUTO(process) struct process git = {0};

    git_begin(&git, mirror);
    git_set(&git, "core.commitGraph=false"); /* which would stand in for lost commits */
    strv_push_all(&git.argv, "--git-dir=.", "rev-list", "--quiet", "--objects", "--all", NULL);
    return process_run(&git, err) < 0 ? -1 : git.status == GIT_FATAL;
}

/* Git believes that it has all that its refs lead to, so it never fetches a purged object again.
 * Without those refs it does. No object goes, nor a ref that is newer than the check, so this needs
 * no lock: another process may be reading the mirror, or mending it too. Returns 1 if it had to. */
static int drop_broken_refs(const char *mirror, struct error *err)
{
    AUTO_FREE char *folder = path_join(mirror, FETCHED);
    AUTO(strv) struct strv names = {0};

    dir_list(folder, &names, NULL);
    int broken = lacks_objects(mirror, err);
    if (broken <= 0)
        return broken;
    VEC_EACH (name, &names)
        replace(name, path_join(FETCHED, *name));
    strv_push_all(&names, "packed-refs", "objects/info/commit-graph", "objects/info/commit-graphs",
                  NULL);
    VEC_EACH (name, &names) {
        AUTO_FREE char *path = path_join(mirror, *name);

        if (dir_remove(path, err) < 0)
            return -1;
    }
    return 1;
}

/* As git_mirror(), and fit to fetch into whatever a purge of old files has taken. */
static char *open_mirror(const struct git_access *access, const char *url, struct error *err)
{
    AUTO_FREE char *address = git_url_public(url);
    AUTO_FREE char *mirror = git_mirror(access, url, err);

    if (!mirror)
        return NULL;
    bool framed = has_frame(mirror);
    int dropped = framed || create(mirror, address, err) == 0 ? drop_broken_refs(mirror, err) : -1;
    if (dropped < 0) {
        fail_context(err, "cannot check the mirror of '%s'", address);
        return NULL;
    }
    if (dropped || !framed)
        notify(&access->notifier,
               "the mirror of '%s' has lost files, as in a purge of scratch, and is made again",
               address);
    return STEAL(mirror);
}

/* Lets git's own housekeeping drop what only old fetches led to. */
static void forget_old_fetches(const char *mirror)
{
    AUTO_FREE char *folder = path_join(mirror, FETCHED);
    AUTO(strv) struct strv names = {0};
    double now = file_time(folder);

    dir_list(folder, &names, NULL);
    VEC_EACH (name, &names) {
        AUTO_FREE char *path = path_join(folder, *name);

        if (now - file_time(path) > REFS_KEPT)
            dir_remove(path, NULL);
    }
}

/* `source` may end in '*'. Returns the ref that it went to. */
static char *fetch(const struct git_access *access, const char *mirror, const char *url,
                   const char *source, struct error *err)
{
    AUTO(process) struct process git = {0};
    AUTO_FREE char *unique = random_token(12);
    AUTO_FREE char *ref = xasprintf(FETCHED "/%s%s", unique, text_ends(source, "*") ? "/*" : "");

    git_begin(&git, mirror);
    git_go_online(&git, access);
    git_set(&git, "gc.autoDetach=false");
    git_set(&git, "maintenance.autoDetach=false");
    git_set(&git, "gc.packRefs=false");
    strv_push_all(&git.argv, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules",
                  "--update-shallow", "--", url, NULL);
    strv_pushf(&git.argv, "%s:%s", source, ref);
    if (git_finish(&git, err) < 0) {
        AUTO_FREE char *address = git_url_public(url);

        fail_context(err, "cannot fetch %s from '%s'", source, address);
        return NULL;
    }
    forget_old_fetches(mirror);
    return STEAL(ref);
}

char *git_fetch(const struct git_access *access, const char *url, const char *ref,
                struct error *err)
{
    if (strpbrk(ref, "*:")) {
        fail(err, "'%s' is no name of a ref", ref);
        return NULL;
    }
    AUTO_FREE char *mirror = open_mirror(access, url, err);
    AUTO_FREE char *fetched = mirror ? fetch(access, mirror, url, ref, err) : NULL;

    return fetched ? git_resolve(mirror, fetched, err) : NULL;
}

int git_fetch_commit(const struct git_access *access, const char *url, const char *commit,
                     const char *hint, struct error *err)
{
    /* Not every server hands out a commit by its id. */
    const char *sources[] = {hint, commit, "refs/heads/*", "refs/tags/*"};

    if (!git_is_commit_id(commit))
        return fail(err, "'%s' is no commit id", commit);
    AUTO_FREE char *mirror = open_mirror(access, url, err);
    if (!mirror)
        return -1;
    if (git_has_commit(mirror, commit))
        return 0;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        struct error why;

        if (!sources[i])
            continue;
        AUTO_FREE char *fetched = fetch(access, mirror, url, sources[i], &why);
        if (fetched && git_has_commit(mirror, commit))
            return 0;
        if (!fetched &&
            (why.kind == ERROR_STOPPED || why.kind == ERROR_TIMEOUT || text_ends(sources[i], "*")))
            return fail_from(err, &why);
    }
    AUTO_FREE char *address = git_url_public(url);
    return fail(err, "there is no commit %s in '%s'", commit, address);
}

int git_fetch_names(struct git_names *names, const struct git_access *access, const char *url,
                    struct error *err)
{
    names->mirror = git_mirror(access, url, err);
    names->branches = names->mirror ? fetch(access, names->mirror, url, "refs/heads/*", err) : NULL;
    names->tags = names->branches ? fetch(access, names->mirror, url, "refs/tags/*", err) : NULL;
    return names->tags ? 0 : -1;
}

/* Each ref is a file, and a project may have thousands of tags. */
void git_names_clear(struct git_names *names)
{
    char *patterns[] = {names->branches, names->tags};

    for (size_t i = 0; i < COUNT_OF(patterns) && patterns[i]; i++) {
        AUTO_FREE char *refs = path_folder(patterns[i]);
        AUTO_FREE char *folder = path_join(names->mirror, refs);

        dir_remove(folder, NULL);
        free(patterns[i]);
    }
    free(names->mirror);
}

char *git_default_branch(const struct git_access *access, const char *url, struct error *err)
{
    static const char prefix[] = "ref: refs/heads/";
    AUTO(process) struct process git = {0};
    AUTO_FREE char *address = git_url_public(url);

    git_begin(&git, "/");
    git_go_online(&git, access);
    strv_push_all(&git.argv, "ls-remote", "--symref", "--", url, "HEAD", NULL);
    if (git_finish(&git, err) < 0) {
        fail_context(err, "cannot read '%s'", address);
        return NULL;
    }
    if (!text_starts(buf_text(&git.output), prefix)) {
        fail(err, "'%s' has no default branch", address);
        return NULL;
    }
    const char *name = git.output.data + strlen(prefix);
    return xstrndup(name, strcspn(name, "\t\n"));
}
