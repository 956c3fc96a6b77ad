#include "store/cache_scope.h"

#include "base/digest.h"
#include "base/dir.h"
#include "base/text.h"
#include "store/users.h"

static bool is_by_hand(const struct origin *origin)
{
    return !text_same(origin->trigger, "workflow") && !text_same(origin->trigger, "poll");
}

/* An entry of a merge queue has code that its branch may never get. */
static char *place_of(const struct origin *origin)
{
    if (origin->pull_request > 0)
        return xasprintf("in pull request %ld", origin->pull_request);
    if (origin->fork || text_same(origin->event, "merge_group") ||
        (!origin->branch && !origin->default_branch && !is_by_hand(origin)))
        return xasprintf("on commit %s", text_or(origin->commit, "?"));
    if (origin->default_branch && !is_by_hand(origin))
        return xstrdup("on the default branch");
    return origin->branch ? xasprintf("on the branch '%s'", origin->branch)
                          : xstrdup("on no branch");
}

char *cache_scope_words(const struct origin *origin)
{
    AUTO_FREE char *place = place_of(origin);
    const char *manner = origin->uncommitted ? "with changes to the checkout " : "";

    return xasprintf("%s%s%s", is_by_hand(origin) ? "by hand " : manner,
                     origin->fork ? "for a fork " : "", place);
}

char *cache_scope(const struct origin *origin)
{
    AUTO_FREE char *words = cache_scope_words(origin);

    return xasprintf("%s\n%s\n%s\n%s", words, text_or(origin->repository, ""),
                     text_or(origin->folder, ""), origin->sandbox ? "sandbox" : "");
}

bool cache_is_shunned(const struct origin *origin)
{
    return text_same(origin->trigger, "nightly") || text_same(origin->trigger, "bisect") ||
           text_same(origin->trigger, "doctor");
}

static char *own_folder(const struct run *run)
{
    if (run->spec.plan.no_cache || cache_is_shunned(&run->spec.origin))
        return run_path(run, RUN_CACHE);
    AUTO_FREE char *scope = cache_scope(&run->spec.origin);
    AUTO_FREE char *digest = digest_of(scope);
    return store_path(&run->store, STORE_SHARED_CACHES "/%.32s/" LASTING_FILES, digest);
}

char *cache_folder(const struct run *run)
{
    AUTO_FREE char *shell_of = run_shell_of(run);
    AUTO(run) struct run earlier = {0};

    if (!shell_of)
        return own_folder(run);
    return run_open(&earlier, &run->store, shell_of, NULL) == 0 ? own_folder(&earlier)
                                                                : run_path(run, RUN_CACHE);
}

int cache_folder_make(const struct run *run, struct error *err)
{
    AUTO_FREE char *files = cache_folder(run);
    AUTO_FREE char *folder = path_folder(files);

    if (!text_same(folder, run->folder))
        users_add(folder, run->id);
    return dir_make(files, 0700, NULL) < 0 ? store_fail_unwritable(&run->store, err) : 0;
}
