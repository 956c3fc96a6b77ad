#include "plan/cache.h"

#include <fnmatch.h>
#include <string.h>

#include "base/keys.h"
#include "base/text.h"

enum {
    PATTERNS_MAX = 100 /* each is tried on every file */
};

/* Makes "./build/" into "build", and "." into "**". */
static int normalize(char **pattern, struct error *err)
{
    AUTO(strv) struct strv names = {0};
    AUTO(strv) struct strv kept = {0};

    strv_split(&names, *pattern, "/");
    if (!**pattern || strchr("/~", **pattern) || strv_has(&names, ".."))
        return fail(err,
                    "'%s' is not a path inside the workspace; for a folder elsewhere, use "
                    "$SLURM_CI_CACHE",
                    *pattern);
    if (strchr(*pattern, '$') || **pattern == '!')
        return fail(err, "'%s' takes the wildcards *, ?, [...] and **, but no variable and no '!'",
                    *pattern);
    VEC_EACH (name, &names)
        if (!text_same(*name, "."))
            strv_push(&kept, *name);
    replace(pattern, kept.count ? strv_join(&kept, "/") : xstrdup("**"));
    return 0;
}

static int read_patterns(const struct yaml_node *node, struct strv *patterns, struct error *err)
{
    strv_clear(patterns);
    if (yaml_node_list(node, patterns, err) < 0)
        return -1;
    if (patterns->count > PATTERNS_MAX)
        return yaml_node_fail(node, err, "it takes at most %d paths", PATTERNS_MAX);
    VEC_EACH (pattern, patterns)
        if (normalize(pattern, err) < 0)
            return yaml_node_locate_error(node, err);
    return 0;
}

int cache_read(const struct yaml_node *node, struct job_cache *cache, struct error *err)
{
    if (!node)
        return 0;
    if (node->kind == NODE_TEXT && yaml_node_truth(node) >= 0 && !node->quoted)
        return yaml_node_fail(node, err, "expected the paths to keep, as in [build], or null");
    bool is_map = node->kind == NODE_MAP;
    if ((is_map && yaml_node_map(node, "paths key-files", err) < 0) ||
        read_patterns(is_map ? yaml_node_get(node, "paths") : node, &cache->paths, err) < 0 ||
        read_patterns(yaml_node_get(node, "key-files"), &cache->key_files, err) < 0)
        return -1;
    if (is_map && !cache->paths.count)
        return yaml_node_fail(node, err, "expected 'paths', as in {paths: [build]}");
    return 0;
}

/* After a mismatch, the last `**` takes one more folder. */
static bool names_match(const struct strv *wanted, const struct strv *names, bool or_above)
{
    size_t want = 0;
    size_t after_stars = 0;
    size_t resume = 0;

    for (size_t at = 0; at < names->count;) {
        if (want == wanted->count && or_above)
            return true;
        if (want < wanted->count && text_same(wanted->items[want], "**")) {
            after_stars = ++want;
            resume = at;
        } else if (want < wanted->count && fnmatch(wanted->items[want], names->items[at], 0) == 0) {
            want++;
            at++;
        } else if (after_stars) {
            want = after_stars;
            at = ++resume;
        } else {
            return false;
        }
    }
    return want == wanted->count;
}

bool cache_pattern_matches(const char *pattern, const char *path, bool or_above)
{
    AUTO(strv) struct strv wanted = {0};
    AUTO(strv) struct strv names = {0};

    if (!strstr(pattern, "**"))
        return fnmatch(pattern, path, FNM_PATHNAME | (or_above ? FNM_LEADING_DIR : 0)) == 0;
    strv_split(&wanted, pattern, "/");
    strv_split(&names, path, "/");
    return names_match(&wanted, &names, or_above);
}

bool cache_patterns_match(const struct strv *patterns, const char *path, bool or_above)
{
    VEC_EACH (pattern, patterns)
        if (cache_pattern_matches(*pattern, path, or_above))
            return true;
    return false;
}

bool plan_has_cache(const struct plan *plan)
{
    VEC_EACH (job, &plan->jobs)
        if (job->cache.paths.count)
            return true;
    return false;
}

/* A job of the file. Those that `needs` connects lead to the same one through `joined`. */
struct member {
    size_t joined;
    const struct job *cached; /* the first of them all with `cache` in the run's workspace */
};

struct members {
    struct keys numbers;
    struct member *items;
};

static void members_clear(struct members *members)
{
    keys_clear(&members->numbers);
    free(members->items);
}

/* NULL for a job that is not in the plan. */
static struct member *leader_of(struct members *members, const char *base)
{
    long number = keys_number(&members->numbers, &base, 1, false);
    struct member *items = members->items;

    if (number == UNKNOWN)
        return NULL;
    size_t at = (size_t)number;
    while (items[at].joined != at)
        at = items[at].joined = items[items[at].joined].joined;
    return &items[at];
}

static void join_by_needs(struct members *members, const struct plan *plan)
{
    members->items = xcalloc(plan->jobs.count, sizeof(*members->items));
    VEC_EACH (job, &plan->jobs) {
        const char *base = job->base;
        size_t number = (size_t)keys_number(&members->numbers, &base, 1, true);

        members->items[number].joined = number;
    }
    VEC_EACH (job, &plan->jobs) {
        VEC_EACH (need, &job->needs) {
            struct member *needed = leader_of(members, *need);

            if (needed)
                needed->joined = leader_of(members, job->base)->joined;
        }
    }
}

static void leave_run_workspace(struct plan *plan)
{
    AUTO(members) struct members members = {0};

    join_by_needs(&members, plan);
    VEC_EACH (job, &plan->jobs) {
        struct member *leader = leader_of(&members, job->base);

        if (!job->workspace && job->cache.paths.count && !leader->cached)
            leader->cached = job;
    }
    VEC_EACH (job, &plan->jobs) {
        const struct job *cached = leader_of(&members, job->base)->cached;

        /* No variant's copy has a '+' in its name. */
        if (cached && (!job->workspace || job->needs.count))
            *(job->workspace ? &job->copy_of : &job->workspace) = xasprintf("%s+", cached->base);
    }
}

void cache_assign(struct plan *plan)
{
    AUTO(strv) struct strv lasting = {0};

    leave_run_workspace(plan);
    VEC_EACH (job, &plan->jobs)
        if (job->cache.paths.count && !strv_has(&lasting, job->workspace))
            strv_push(&lasting, job->workspace);
    VEC_EACH (job, &plan->jobs)
        job->lasting = job->workspace && strv_has(&lasting, job->workspace);
}
