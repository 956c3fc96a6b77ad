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
    REFS_KEPT = 7 * 24 * 60 * 60
};

static int create(const char *path, const char *url, struct error *err)
{
    AUTO_FREE char *unique = random_token(8);
    AUTO_FREE char *fresh = xasprintf("%s.new-%s", path, unique);
    int status = 0;

    if (dir_make(fresh, 0700, err) < 0 ||
        git_do(fresh, err, "init", "--quiet", "--bare", "--template=", NULL) < 0 ||
        git_do(fresh, err, "config", "--", "remote.origin.url", url, NULL) < 0)
        status = -1;
    else if (rename(fresh, path) < 0 && !file_exists(path))
        status = fail_errno(err, "cannot write '%s'", path);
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
    AUTO_FREE char *mirror = git_mirror(access, url, err);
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
    AUTO_FREE char *mirror = git_mirror(access, url, err);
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
