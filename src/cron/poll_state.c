#include "cron/poll_state.h"

#include "base/text.h"
#include "cron/run_commit.h"
#include "cron/state.h"

static const char *const kind_names[] = {"run", "ask", "reply", "done"};

#define SHAPE_OF struct poll_request
static const struct field poll_request_fields[] = {
    FIELD(ENUM, kind, NAMES(kind_names)),
    FIELD(TEXT, ref),
    FIELD(TEXT, commit),
    FIELD(TEXT, branch),
    FIELD(TEXT, before),
    FIELD(LONG, pull),
    FIELD(TEXT, base),
    FIELD(LONG, comment),
    FIELD(STRV, jobs),
    FIELD(TEXT, mode),
    FIELD(TEXT, reply),
    FIELD(TEXT, run),
    FIELD(LONG, failures),
    FIELD(STRUCT, held, .shape = &plan_shape),
};
static const struct shape poll_request_shape = SHAPE(poll_request_fields);
#undef SHAPE_OF

#define SHAPE_OF struct poll_stored
static const struct field state_fields[] = {
    FIELD(LONG, format),
    FIELD(STRMAP, heads),
    FIELD(REAL, since),
    FIELD(NUMBERS, comments),
    FIELD(VEC, chores, .shape = &poll_request_shape),
};
static const struct shape state_shape = SHAPE(state_fields);
#undef SHAPE_OF

int poll_state_open(struct poll_state *agenda, struct cron *cron,
                    const struct repository *repository, struct error *err)
{
    AUTO_FREE char *name = state_name(repository->name, NULL);

    agenda->cron = cron;
    agenda->repository = repository;
    agenda->path = state_path(&cron->context.store, "poll", name);
    agenda->cache = store_path(&cron->context.store, STORE_REPLIES);
    if (remote_open(&agenda->remote, cron, repository->name, repository->url, err) < 0 ||
        state_load(&state_shape, &agenda->state, agenda->path, err) < 0)
        return -1;
    agenda->saved = shape_format(&state_shape, &agenda->state, SHAPE_PRIVATE);
    VEC_EACH (chore, &agenda->state.chores) {
        if (chore->run && run_commit_recover(cron, chore->run))
            chore->kind = POLL_DONE;
        replace(&chore->run, NULL);
    }
    return 0;
}

int poll_state_save(struct poll_state *agenda, struct error *err)
{
    AUTO_FREE char *text = shape_format(&state_shape, &agenda->state, SHAPE_PRIVATE);

    if (text_same(text, agenda->saved))
        return 0;
    if (state_save(&state_shape, &agenda->state, agenda->path, err) < 0)
        return -1;
    replace(&agenda->saved, STEAL(text));
    return 0;
}

void poll_state_compact(struct poll_state *agenda)
{
    struct poll_stored *state = &agenda->state;
    size_t kept = 0;

    VEC_EACH (chore, &state->chores) {
        if (chore->kind == POLL_DONE)
            shape_clear(&poll_request_shape, chore);
        else
            state->chores.items[kept++] = *chore;
    }
    state->chores.count = kept;
}

void poll_state_clear(struct poll_state *agenda)
{
    shape_clear(&state_shape, &agenda->state);
    remote_clear(&agenda->remote);
    free(agenda->path);
    free(agenda->cache);
    free(agenda->saved);
}

struct poll_request *poll_state_add(struct poll_state *agenda, enum poll_request_kind kind,
                                    const char *ref, const char *commit)
{
    struct poll_request *chore = shape_push(&poll_request_shape, &agenda->state.chores);

    chore->kind = kind;
    chore->ref = xstrdup(ref);
    chore->commit = xstrdup(commit);
    chore->failures = 0;
    return chore;
}

char *poll_state_pull_ref(long number)
{
    return xasprintf("refs/pull/%ld/head", number);
}
