#include "cron/poll_state.h"

#include "base/text.h"
#include "cron/run_commit.h"
#include "cron/state.h"

static const char *const kind_names[] = {"run", "ask", "reply", "done", "cancel"};

#define SHAPE_OF struct poll_pull
static const struct field poll_pull_fields[] = {
    FIELD(LONG, number),
    FIELD(BOOL, draft),
    FIELD(STRV, labels),
};
const struct shape poll_pull_shape = SHAPE(poll_pull_fields);
#undef SHAPE_OF

#define SHAPE_OF struct poll_request
static const struct field poll_request_fields[] = {
    FIELD(ENUM, kind, NAMES(kind_names)),
    FIELD(TEXT, ref),
    FIELD(TEXT, commit),
    FIELD(TEXT, branch),
    FIELD(TEXT, before),
    FIELD(LONG, pull),
    FIELD(TEXT, base),
    FIELD(BOOL, own_pull),
    FIELD(LONG, comment),
    FIELD(BOOL, rerun),
    FIELD(STRV, jobs),
    FIELD(TEXT, mode),
    FIELD(TEXT, reply),
    FIELD(STRUCT, was, .shape = &poll_pull_shape),
    FIELD(TEXT, run),
    FIELD(LONG, failures),
    FIELD_AS("held", STRUCT, postponed, .shape = &plan_shape),
    FIELD(REAL, blocked_at),
    FIELD(LONG, site_time),
};
static const struct shape poll_request_shape = SHAPE(poll_request_fields);
#undef SHAPE_OF

#define SHAPE_OF struct poll_stored
static const struct field state_fields[] = {
    FIELD(LONG, format),
    FIELD(STRMAP, heads),
    FIELD(STRV, branches),
    FIELD(STRMAP, skipped),
    FIELD(VEC, pulls, .shape = &poll_pull_shape),
    FIELD(REAL, since),
    FIELD(NUMBERS, comments),
    FIELD_AS("chores", VEC, requests, .shape = &poll_request_shape),
};
static const struct shape state_shape = SHAPE(state_fields);
#undef SHAPE_OF

int poll_state_open(struct poll_state *poll, struct cron *cron, const struct repository *repository,
                    struct error *err)
{
    AUTO_FREE char *name = state_name(repository->name, NULL);

    poll->cron = cron;
    poll->repository = repository;
    poll->path = state_path(&cron->context.store, "poll", name);
    poll->cache = store_path(&cron->context.store, STORE_REPLIES);
    if (remote_open(&poll->remote, cron, repository->name, repository->url, err) < 0 ||
        state_load(&state_shape, &poll->state, poll->path, err) < 0)
        return -1;
    poll->saved = shape_format(&state_shape, &poll->state, SHAPE_PRIVATE);
    VEC_EACH (item, &poll->state.requests) {
        if (item->run && run_commit_recover(cron, item->run))
            item->kind = POLL_DONE;
        replace(&item->run, NULL);
    }
    return 0;
}

int poll_state_save(struct poll_state *poll, struct error *err)
{
    AUTO_FREE char *text = shape_format(&state_shape, &poll->state, SHAPE_PRIVATE);

    if (text_same(text, poll->saved))
        return 0;
    if (state_save(&state_shape, &poll->state, poll->path, err) < 0)
        return -1;
    replace(&poll->saved, STEAL(text));
    return 0;
}

void poll_state_compact(struct poll_state *poll)
{
    struct poll_stored *state = &poll->state;
    size_t kept = 0;

    VEC_EACH (item, &state->requests) {
        if (item->kind == POLL_DONE)
            shape_clear(&poll_request_shape, item);
        else
            state->requests.items[kept++] = *item;
    }
    state->requests.count = kept;
}

void poll_state_clear(struct poll_state *poll)
{
    shape_clear(&state_shape, &poll->state);
    remote_clear(&poll->remote);
    free(poll->path);
    free(poll->cache);
    free(poll->saved);
}

struct poll_request *poll_state_add(struct poll_state *poll, enum poll_request_kind kind,
                                    const char *ref, const char *commit)
{
    struct poll_request *item = shape_push(&poll_request_shape, &poll->state.requests);

    item->kind = kind;
    item->ref = xstrdup(ref);
    item->commit = xstrdup(commit);
    item->failures = 0;
    return item;
}

char *poll_state_pull_ref(long number)
{
    return xasprintf("refs/pull/%ld/head", number);
}

struct poll_pull *poll_state_pull(const struct poll_state *poll, long number)
{
    VEC_EACH (pull, &poll->state.pulls)
        if (pull->number == number)
            return pull;
    return NULL;
}

void poll_state_forget_pull(struct poll_state *poll, long number)
{
    struct poll_pull *pull = poll_state_pull(poll, number);

    if (!pull)
        return;
    shape_clear(&poll_pull_shape, pull);
    *pull = poll->state.pulls.items[--poll->state.pulls.count];
}
