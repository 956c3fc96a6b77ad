#include "cron/nightly_state.h"

#include "base/dir.h"
#include "cron/run_commit.h"
#include "cron/state.h"
#include "launch/command_text.h"

#define SHAPE_OF struct bisect
static const struct field bisect_fields[] = {
    FIELD(TEXT, job),
    FIELD(TEXT, step),
    FIELD(ENUM, verdict, NAMES(verdict_names)),
    FIELD(TEXT, bad),
    FIELD(STRV, good),
    FIELD(STRV, skipped),
    FIELD(LONG, runs),
    FIELD(TEXT, run),
    FIELD_AS("held", STRUCT, postponed, .shape = &plan_shape),
    FIELD(TEXT, conclusion),
};
const struct shape bisect_shape = SHAPE(bisect_fields);
#undef SHAPE_OF

#define SHAPE_OF struct nightly_issue
static const struct field nightly_issue_fields[] = {
    FIELD(TEXT, marker),
    FIELD(LONG, number),
    FIELD_AS("owed", BOOL, outdated),
};
static const struct shape nightly_issue_shape = SHAPE(nightly_issue_fields);
#undef SHAPE_OF

#define SHAPE_OF struct nightly_stored
static const struct field state_fields[] = {
    FIELD(LONG, format),
    FIELD(TEXT, repository),
    FIELD(TEXT, url),
    FIELD(TEXT, branch),
    FIELD(STRV, options),
    FIELD(STRV, jobs),
    FIELD(BOOL, wants_issue),
    FIELD(BOOL, wants_bisect),
    FIELD(TEXT, run),
    FIELD(TEXT, noticed),
    FIELD(TEXT, green),
    FIELD(TEXT, flaky),
    FIELD(TEXT, red),
    FIELD(TEXT, failure),
    FIELD(TEXT, fault),
    FIELD(TEXT, unlinked),
    FIELD(STRUCT, bisect, .shape = &bisect_shape),
    FIELD_AS("tracking", STRUCT, issue, .shape = &nightly_issue_shape),
};
static const struct shape state_shape = SHAPE(state_fields);
#undef SHAPE_OF

int nightly_state_take(struct nightly_state *series, const char *folder, struct error *err)
{
    int taken = state_lock(&series->lock, folder, err);

    if (taken <= 0)
        return taken;
    series->path = path_join(folder, "state.json");
    return state_load(&state_shape, &series->state, series->path, err) < 0 ? -1 : 1;
}

bool nightly_state_has_work(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "state.json");
    AUTO(nightly_state) struct nightly_state series = {0};
    const struct nightly_stored *state = &series.state;

    return state_load(&state_shape, &series.state, path, NULL) > 0 &&
           (state->run || state->unlinked || state->issue.outdated ||
            (state->bisect.job && !state->bisect.conclusion));
}

int nightly_state_save(struct nightly_state *series, struct error *err)
{
    return state_save(&state_shape, &series->state, series->path, err);
}

int nightly_state_request(const struct nightly_state *series, const char *trigger,
                          const char *commit, struct request *request, struct error *err)
{
    const struct nightly_stored *state = &series->state;

    run_commit_describe(request, &series->remote, trigger, "schedule", commit);
    request->origin.series =
        command_text("nightly", &state->options, &state->jobs, &request->command);
    request->origin.branch = xstrdup(state->branch);
    request->event.branch = xstrdup(state->branch);
    strv_extend(&request->jobs, &state->jobs);
    if (request_apply(request, &state->options, err) < 0)
        return -1;
    if (!request->mode) {
        request->mode = xstrdup("full");
        request->mode_optional = true;
    }
    return 0;
}

enum blame nightly_state_blame(const struct nightly_state *series, const struct run *run,
                               const struct result *result)
{
    const struct origin *origin = &run->spec.origin;
    AUTO(request) struct request request = {0};

    if (nightly_state_request(series, origin->trigger, origin->commit, &request, NULL) < 0)
        return BLAME_UNKNOWN;
    return blame_refusal(series->cron, &request, run, result);
}

void nightly_state_clear(struct nightly_state *series)
{
    shape_clear(&state_shape, &series->state);
    remote_clear(&series->remote);
    replace(&series->path, NULL);
    lock_clear(&series->lock);
}
