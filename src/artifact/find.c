#include "artifact/find.h"

#include <math.h>
#include <sys/param.h>

#include "artifact/linked.h"
#include "artifact/name.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "github/api.h"
#include "http/json.h"

enum {
    LIST_FORMAT = 1,
    WALK_MAX = 1000,
    PAGES_MAX = 1000
};

struct search {
    struct artifact_query query;
    struct artifacts *found;
    long exact;   /* how many of them have the very name */
    bool is_fork; /* the commit is known to be a fork's */
    bool by_link; /* the workflow run is known to have tested the commit, whichever it is filed
                     under */
    bool has_published;
};

static bool is_exact(const struct artifact_query *query, const struct artifact *artifact)
{
    if (!query->name || artifact_name_is(artifact->name, query->name))
        return true;
    return artifact->run && text_starts(artifact->run, query->name);
}

static bool matches(const struct artifact_query *query, const struct artifact *artifact)
{
    return (is_exact(query, artifact) || artifact_name_matches(artifact->name, query->name)) &&
           (!query->workflow_run || text_same(artifact->workflow_run, query->workflow_run)) &&
           (!query->commit || text_starts(text_or(artifact->commit, ""), query->commit)) &&
           (query->forks || !artifact->fork) &&
           (query->pages || query->name || artifact->run || !artifact_name_is_page(artifact->name));
}

/* Keeps a copy if it matches. */
static void add_if_matching(struct search *search, const struct artifact *artifact)
{
    if (!matches(&search->query, artifact))
        return;
    shape_copy(&artifact_shape, VEC_PUSH(&search->found->artifacts), artifact);
    search->exact += is_exact(&search->query, artifact);
}

/* Cuts what was found down to the answer. */
static void sort_and_limit(const struct search *search, int (*order)(const void *, const void *))
{
    struct artifacts *found = search->found;
    long previous = UNKNOWN;
    size_t kept = 0;

    if (found->artifacts.count)
        qsort(found->artifacts.items, found->artifacts.count, sizeof(struct artifact), order);
    VEC_EACH (artifact, &found->artifacts) {
        bool repeated = artifact->id != UNKNOWN && artifact->id == previous;

        previous = artifact->id;
        if (repeated || kept == (size_t)search->query.limit ||
            (search->exact && !is_exact(&search->query, artifact)))
            artifact_clear(artifact);
        else
            found->artifacts.items[kept++] = *artifact;
    }
    found->artifacts.count = kept;
    found->format = LIST_FORMAT;
}

static void consider_run(struct search *search, const struct store *store, const char *id)
{
    AUTO(run) struct run run = {0};
    AUTO(result) struct result result = {0};
    const struct origin *origin = &run.spec.origin;
    long pull_request = search->query.pull_request;

    if (run_open(&run, store, id, NULL) < 0 ||
        (pull_request != UNKNOWN && pull_request != origin->pull_request) ||
        run_result(&run, &result, NULL) <= 0 || !result.archive)
        return;

    AUTO_FREE char *name = artifact_name(&run);
    struct artifact artifact = {
        .name = name,
        .id = UNKNOWN,
        .bytes = file_size(result.archive),
        .created = result.finished,
        .workflow_run = origin->workflow_run,
        .commit = origin->commit,
        .branch = origin->branch,
        .run = run.id,
        .verdict = (char *)verdict_names[result.verdict],
        .path = result.archive,
    };
    add_if_matching(search, &artifact);
}

/* An id orders runs to the second; within one, the archive's time does. */
static int latest_run_first(const void *a, const void *b)
{
    const struct artifact *first = a;
    const struct artifact *second = b;
    double later = run_id_time(second->run) - run_id_time(first->run);

    if (later == 0)
        later = file_time(second->path) - file_time(first->path);
    return (later > 0) - (later < 0);
}

int artifact_find_local(const struct store *store, const struct artifact_query *query,
                        struct artifacts *found, struct error *err)
{
    struct search search = {.query = *query, .found = found};
    AUTO_FREE char *last = NULL;
    AUTO(strv) struct strv ids = {0};

    if (text_same(query->name, "last") &&
        !(search.query.name = last = store_find_run(store, "last", err)))
        return -1;
    if (store_runs(store, &ids, err) < 0)
        return -1;
    for (size_t i = ids.count; i-- > 0;) {
        consider_run(&search, store, ids.items[i]);
        if (search.exact >= (last ? 1 : query->limit) && i > 0 &&
            run_id_time(ids.items[i - 1]) < run_id_time(ids.items[i]))
            break;
    }
    sort_and_limit(&search, latest_run_first);
    return 0;
}

static void add_item_if_matching(struct search *search, const struct client *client,
                                 const json_t *item)
{
    AUTO(artifact)
    struct artifact artifact = {
        .name = xstrdup(json_text_at(item, "name")),
        .id = json_count_at(item, "id"),
        .bytes = json_count_at(item, "size_in_bytes"),
        .digest = xstrdup(text_or(json_text_at(item, "digest"), NULL)),
        .created = xstrdup(json_text_at(item, "created_at")),
        .expires = xstrdup(json_text_at(item, "expires_at")),
        .expired = json_is_true(json_at(item, "expired")),
        .commit = xstrdup(json_text_at(item, "workflow_run.head_sha")),
        .branch = xstrdup(json_text_at(item, "workflow_run.head_branch")),
    };
    long run = json_count_at(item, "workflow_run.id");
    long head = json_count_at(item, "workflow_run.head_repository_id");

    /* A fork that was deleted has no id any more; Gitea leaves the key out. */
    artifact.fork =
        json_is_null(json_object_get(json_at(item, "workflow_run"), "head_repository_id")) ||
        (head > 0 && head != json_count_at(item, "workflow_run.repository_id"));
    if (run != UNKNOWN) {
        artifact.workflow_run = xasprintf("%ld", run);
        artifact.url = xasprintf("%s/%s/actions/runs/%ld/artifacts/%ld", client->server_url,
                                 client->repository, run, artifact.id);
    }
    if (search->by_link) {
        replace(&artifact.commit, xstrdup(search->query.commit));
        replace(&artifact.branch, NULL);
        artifact.fork |= search->is_fork;
    }
    if (artifact.name && artifact.id != UNKNOWN)
        add_if_matching(search, &artifact);
}

/* Returns 1 if it gave up with too few. */
static int walk(struct search *search, struct client *client, struct artifact_filter filter,
                struct error *err)
{
    long first_id = UNKNOWN;
    long seen = 0;

    for (int page = 1; page <= PAGES_MAX; page++) {
        AUTO_JSON json_t *reply = NULL;

        if (api_artifacts_page(client, &filter, page, &reply, err) < 0)
            return -1;
        const json_t *items = json_at(reply, "artifacts");
        size_t count = json_array_size(items);
        for (size_t i = 0; i < count; i++)
            add_item_if_matching(search, client, json_array_get(items, i));
        seen += (long)count;
        if (!count || seen >= json_count_at(reply, "total_count"))
            return 0;

        /* No order is promised, so stopping early needs the evidence that the newest come first. */
        if (page == 1)
            first_id = json_count_at(json_array_get(items, 0), "id");
        if (json_count_at(json_array_get(items, count - 1), "id") < first_id) {
            if (search->exact >= search->query.limit)
                return 0;
            if (seen >= MAX(WALK_MAX, search->query.limit))
                return 1;
        }
    }
    return fail(err, "the list of artifacts has more than %d pages", PAGES_MAX);
}

static int walk_repository(struct search *search, struct client *client, struct error *err)
{
    int cut = walk(search, client, (struct artifact_filter){0}, err);

    if (cut <= 0 || !search->query.name)
        return cut;
    return walk(search, client, (struct artifact_filter){.name = search->query.name}, err);
}

static int walk_run(struct search *search, struct client *client, const char *run,
                    struct error *err)
{
    return walk(search, client, (struct artifact_filter){.workflow_run = run}, err);
}

static int walk_workflow_runs(struct search *search, struct client *client,
                              const struct strv *linked, struct error *err)
{
    AUTO(strv) struct strv own = {0};
    struct error why;

    if (api_workflow_runs(client, search->query.commit, &own, err) < 0)
        return -1;
    VEC_EACH (run, &own)
        if (walk_run(search, client, *run, err) < 0)
            return -1;
    search->by_link = true;
    /* A status outlives a workflow run that is deleted. */
    VEC_EACH (run, linked)
        if (!strv_has(&own, *run) && walk_run(search, client, *run, &why) < 0 &&
            why.kind != ERROR_MISSING)
            return fail_from(err, &why);
    return 0;
}

/* A site that only polls has no use for Actions, which may be off, or closed to the token. */
static int walk_commit(struct search *search, struct client *client, struct error *err)
{
    AUTO(linked) struct linked linked = {0};
    struct error why;

    if (linked_read(&linked, client, search->query.commit, err) < 0)
        return -1;
    VEC_EACH (artifact, &linked.published) {
        artifact->fork = search->is_fork;
        add_if_matching(search, artifact);
    }
    search->has_published = search->found->artifacts.count;
    if (walk_workflow_runs(search, client, &linked.workflow_runs, &why) == 0 ||
        (search->has_published && (why.kind == ERROR_DENIED || why.kind == ERROR_MISSING)))
        return 0;
    return fail_from(err, &why);
}

static int walk_github(struct search *search, struct client *client, struct error *err)
{
    const struct artifact_query *query = &search->query;

    if (query->workflow_run)
        return walk_run(search, client, query->workflow_run, err);
    return (commit_is_valid(query->commit) ? walk_commit : walk_repository)(search, client, err);
}

static int newest_first(const void *a, const void *b)
{
    long first = ((const struct artifact *)a)->id;
    long second = ((const struct artifact *)b)->id;

    return (first < second) - (first > second);
}

/* What a site has published has no id. */
static int latest_created_first(const void *a, const void *b)
{
    double later = fmax(clock_parse(((const struct artifact *)b)->created), 0) -
                   fmax(clock_parse(((const struct artifact *)a)->created), 0);

    return later == 0 ? newest_first(a, b) : (later > 0) - (later < 0);
}

int artifact_find_github(struct client *client, const struct artifact_query *query,
                         struct artifacts *found, struct error *err)
{
    struct search search = {.query = *query, .found = found};
    AUTO(pull_request) struct pull_request pull = {0};

    if (query->pull_request != UNKNOWN) {
        if (api_pull_request(client, query->pull_request, &pull, err) < 0)
            return -1;
        search.query.commit = pull.head;
        search.is_fork = pull.fork;
    }
    if (walk_github(&search, client, err) < 0)
        return -1;
    sort_and_limit(&search, search.has_published ? latest_created_first : newest_first);
    return 0;
}
