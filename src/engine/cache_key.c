#include "engine/cache_key.h"

#include <string.h>

#include "base/digest.h"
#include "base/dir.h"
#include "base/text.h"
#include "plan/cache.h"
#include "result/job_key.h"
#include "script/pattern.h"
#include "store/cache_scope.h"

/* The fields of a job, and their keys in the job file. CMake remembers a -D that a step has lost.
 */
static const struct pair job_settings[] = {
    {"modules", "'modules'"}, {"container", "'container'"}, {"mounts", "'mounts'"},
    {"env", "'env'"},         {"exports", "'export'"},      {"setup", "'setup'"},
    {"prepare", "'prepare'"}, {"steps", "'steps'"},         {"cache", "'cache'"},
};

#define SHAPE_OF struct cache_key
static const struct field saved_fields[] = {FIELD(STRMAP, settings)};
static const struct shape saved_shape = SHAPE(saved_fields);
#undef SHAPE_OF

void cache_key_clear(struct cache_key *key)
{
    free(key->family);
    strmap_clear(&key->settings);
    strv_clear(&key->paths);
    strv_clear(&key->reports);
    free(key->unmatched);
}

/* Adds to what the setting has from other jobs. */
static void add_setting(struct cache_key *key, const char *name, const char *text)
{
    AUTO_FREE char *both =
        xasprintf("%s\n%s", text_or(strmap_get(&key->settings, name), ""), text_or(text, ""));
    AUTO_FREE char *digest = digest_of(both);

    strmap_set(&key->settings, name, digest);
}

static void add_job_settings(struct cache_key *key, const struct job *job)
{
    for (size_t i = 0; i < COUNT_OF(job_settings); i++) {
        for (size_t at = 0; at < job_shape.count; at++) {
            struct shape one = {job_shape.size, &job_shape.fields[at], 1};

            if (!text_same(one.fields->key, job_settings[i].key))
                continue;
            AUTO_FREE char *text = shape_format(&one, job, SHAPE_PRIVATE);
            add_setting(key, job_settings[i].value, text);
        }
    }
    add_setting(key, "the partition", strmap_get(&job->slurm, "partition"));
    add_setting(key, "the constraint", strmap_get(&job->slurm, "constraint"));
}

static void add_key_files(struct cache_key *key, const char *pattern, const char *folder,
                          const struct file_index *sources)
{
    AUTO_FREE char *name = xasprintf("the key file '%s'", pattern);
    bool matched = false;

    if (strmap_get(&key->settings, name))
        return;
    add_setting(key, name, "");
    VEC_EACH (entry, sources) {
        if (!cache_pattern_matches(pattern, entry->path, true))
            continue;
        AUTO_FREE char *path = path_join(folder, entry->path);
        AUTO_FREE char *real = realpath(path, NULL); /* a lock file may be a link to one */
        AUTO_FREE char *digest = real ? file_list_digest(real, &(long){0}) : NULL;
        add_setting(key, name, entry->path);
        add_setting(key, name, text_or(digest, entry->content));
        matched = true;
    }
    if (!matched)
        replace(&key->unmatched, xstrdup(pattern));
}

/* A variable may stand for anything, and one at the start for a folder elsewhere. */
static void add_report(struct cache_key *key, const char *pattern)
{
    AUTO(strv) struct strv pieces = {0};
    AUTO(buf) struct buf text = {0};

    while (pattern && text_starts(pattern, "./"))
        pattern += 2;
    if (!pattern || strchr("/$", *pattern))
        return;
    pattern_split(pattern, &pieces);
    for (size_t i = 0; i < pieces.count; i++)
        buf_puts(&text, i % 2 ? "*" : pieces.items[i]);
    if (!strv_has(&key->reports, buf_text(&text)))
        strv_push(&key->reports, buf_text(&text));
}

static void add_patterns(struct cache_key *key, const struct job *job, const char *folder,
                         const struct file_index *sources)
{
    VEC_EACH (path, &job->cache.paths)
        if (!strv_has(&key->paths, *path))
            strv_push(&key->paths, *path);
    VEC_EACH (pattern, &job->cache.key_files)
        add_key_files(key, *pattern, folder, sources);
    VEC_EACH (step, &job->steps) {
        VEC_EACH (pattern, &step->junit)
            add_report(key, *pattern);
        VEC_EACH (metric, &step->metrics)
            add_report(key, metric->file);
    }
}

/* Marks the job, and those that it needs. */
static void mark_with_needs(const struct plan *plan, const struct job *job, bool *marked)
{
    marked[job - plan->jobs.items] = true;
    VEC_EACH (other, &plan->jobs)
        if (!marked[other - plan->jobs.items] && strv_has(&job->needs, other->base))
            mark_with_needs(plan, other, marked);
}

/* Those with `cache` and what they need count. The jobs after them differ from event to event. */
static void add_jobs(struct cache_key *key, struct buf *family, const struct plan *plan,
                     const char *workspace)
{
    AUTO_FREE bool *counts = xcalloc(plan->jobs.count, sizeof(*counts));
    const char *last_group = NULL;

    VEC_EACH (job, &plan->jobs)
        if (text_same(job->workspace, workspace) && job->cache.paths.count)
            mark_with_needs(plan, job, counts);
    VEC_EACH (job, &plan->jobs) {
        if (!counts[job - plan->jobs.items] || !text_same(job->workspace, workspace) ||
            text_same(job->group, last_group))
            continue;
        last_group = job->group;
        buf_printf(family, "\n%s %s", job->group, text_or(job->target, ""));
        add_job_settings(key, job);
    }
}

void cache_key_make(struct cache_key *key, const struct run *run, const struct job *job,
                    const char *folder, const struct file_index *sources)
{
    const struct run_spec *spec = &run->spec;
    AUTO_FREE char *scope = cache_scope(&spec->origin);
    AUTO_FREE char *same_run = job_key_text(job_key_of(&spec->origin, spec->plan.mode, NULL));
    AUTO(buf) struct buf family = {0};

    buf_printf(&family, "%s\n%s%s", scope, same_run, text_or(spec->origin.subfolder, ""));
    add_jobs(key, &family, &spec->plan, job->workspace);
    strmap_merge(&key->settings, &spec->cache_settings);
    VEC_EACH (other, &spec->plan.jobs)
        if (text_same(other->workspace, job->workspace))
            add_patterns(key, other, folder, sources);
    AUTO_FREE char *digest = digest_of(buf_text(&family));
    key->family = store_path(&run->store, STORE_CACHES "/%.32s", digest);
}

int cache_key_save(const struct cache_key *key, const char *folder, struct error *err)
{
    AUTO_FREE char *path = path_join(folder, LASTING_KEY);

    return shape_save(&saved_shape, key, path, err);
}

static const char *first_not_in(const struct strmap *settings, const struct strmap *others)
{
    VEC_EACH (setting, settings)
        if (!text_same(setting->value, strmap_get(others, setting->key)))
            return setting->key;
    return NULL;
}

static void load(struct cache_key *key, const char *folder)
{
    AUTO_FREE char *path = path_join(folder, LASTING_KEY);

    shape_load(&saved_shape, key, path, NULL);
}

bool cache_key_has_settings_of(const char *folder, const struct run *run)
{
    AUTO(cache_key) struct cache_key saved = {0};

    load(&saved, folder);
    return !first_not_in(&run->spec.cache_settings, &saved.settings);
}

char *cache_key_difference(const struct cache_key *key, const char *folder)
{
    AUTO(cache_key) struct cache_key saved = {0};

    load(&saved, folder);
    return xstrdup(text_or(first_not_in(&key->settings, &saved.settings),
                           first_not_in(&saved.settings, &key->settings)));
}
