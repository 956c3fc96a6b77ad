#include "git/local_fetch.h"

#include "base/dir.h"
#include "base/text.h"
#include "git/invoke.h"
#include "git/url.h"

/* A filter needs a remote with a name. */
#define SOURCE "slurm-ci-source"

/* The far side of the fetch is ours too, and reads the source's config. */
static const char upload_pack[] = "--upload-pack=GIT_ALLOW_PROTOCOL=none git "
                                  "-c uploadpack.allowAnySHA1InWant=true "
                                  "-c uploadpack.allowFilter=true upload-pack";

int local_init(const char *folder, const char *url, struct error *err)
{
    AUTO_FREE char *address = url ? git_url_public(url) : NULL;

    if (dir_make(folder, 0777, err) < 0 || git_do(folder, err, "init", "--quiet", NULL) < 0)
        return -1;
    return address ? git_do(folder, err, "remote", "add", "--", "origin", address, NULL) : 0;
}

static void begin_fetch(struct process *git, const char *folder, const char *repository,
                        const char *depth)
{
    git_begin(git, folder);
    git_go_online(git, &(struct git_access){0});
    git_set(git, "fetch.unpackLimit=1"); /* one pack spares the file system's inodes */
    git_set(git, "gc.auto=0");
    git_set(git, "remote." SOURCE ".url=%s", repository);
    git_set(git, "maintenance.auto=false");
    strv_push_all(&git->argv, "fetch", "--quiet", "--no-tags", "--no-recurse-submodules",
                  "--update-head-ok", upload_pack, depth, NULL);
}

int local_fetch_commit(const char *folder, const char *repository, const char *commit,
                       struct error *err)
{
    AUTO(process) struct process git = {0};

    begin_fetch(&git, folder, repository, "--depth=1");
    strv_push_all(&git.argv, "--", SOURCE, commit, NULL);
    return git_finish(&git, err);
}

static int fetch_whole(const char *folder, const char *repository, const char *filter,
                       const struct strv *refspecs, struct error *err)
{
    AUTO(process) struct process git = {0};

    /* Unlike --unshallow, this is no error in a repository that is whole. */
    begin_fetch(&git, folder, repository, "--depth=2147483647");
    if (filter)
        strv_pushf(&git.argv, "--filter=%s", filter);
    strv_push_all(&git.argv, "--", SOURCE, NULL);
    strv_extend(&git.argv, refspecs);
    return git_finish(&git, err);
}

/* What a partial clone lacks is to come from its origin, and not from the folder that we read. */
static int inherit_promise(const char *folder, const char *filter, struct error *err)
{
    git_do(folder, NULL, "config", "--remove-section", "remote." SOURCE, NULL);
    git_do(folder, NULL, "config", "--unset", "extensions.partialClone", NULL);
    if (git_do(folder, err, "config", "remote.origin.promisor", "true", NULL) < 0)
        return -1;
    return git_do(folder, err, "config", "--", "remote.origin.partialCloneFilter", filter, NULL);
}

/* The tags get a pack of their own. It seldom changes, and so need not cross ssh again. */
int local_fetch_history(const char *folder, const char *repository, const char *commit,
                        struct local_refs refs, struct error *err)
{
    AUTO_FREE char *filter =
        git_ask(repository, NULL, "config", "remote.origin.partialCloneFilter", NULL);
    AUTO(strv) struct strv tags = {0};
    AUTO(strv) struct strv rest = {0};

    strv_pushf(&tags, "+%s:refs/tags/*", refs.tags);
    strv_push(&rest, commit);
    if (refs.origin)
        strv_pushf(&rest, "+%s:refs/remotes/origin/*", refs.origin);
    else
        strv_push_all(&rest, "+refs/heads/*:refs/heads/*", "+refs/remotes/*:refs/remotes/*", NULL);
    /* Some releases of git fail where a pattern matches nothing. The second fetch finds any fault.
     */
    fetch_whole(folder, repository, filter, &tags, NULL);
    strv_extend(&rest, &tags);
    if (fetch_whole(folder, repository, filter, &rest, err) < 0 ||
        (filter && inherit_promise(folder, filter, err) < 0))
        return -1;
    return git_do(folder, err, "pack-refs", "--all", NULL);
}
