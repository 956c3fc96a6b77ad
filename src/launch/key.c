#include "launch/key.h"

#include <string.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/signals.h"
#include "base/text.h"
#include "engine/lease.h"
#include "plan/script_options.h"
#include "script/script.h"
#include "store/key.h"
#include "watch/watch.h"

/* A script's `batch` follows from its text. Without it, a run of the first release is found too. */
static char *plan_text(const struct plan *plan)
{
    AUTO(plan) struct plan copy = {0};

    shape_copy(&plan_shape, &copy, plan);
    VEC_EACH (job, &copy.jobs)
        VEC_EACH (step, &job->steps)
            shape_clear(&batch_shape, &step->batch);
    return shape_format(&plan_shape, &copy, SHAPE_PRIVATE);
}

static char *fingerprint(const struct request *request, const struct plan *plan,
                         const struct strmap *variables)
{
    AUTO_FREE char *jobs = plan_text(plan);
    AUTO_FREE char *exports = script_exports(variables);
    const char *parts[] = {request->key,           jobs,          exports,
                           request->origin.commit, request->name, current_sandbox()};
    struct digest digest = {0};

    for (size_t i = 0; i < COUNT_OF(parts); i++)
        digest_add(&digest, text_or(parts[i], ""), strlen(text_or(parts[i], "")) + 1);
    return digest_finish(&digest);
}

/* A run that was cancelled, by its lease too, has tested nothing that is worth taking over. */
static bool take_over(struct run *run, struct context *context, const char *id)
{
    AUTO(result) struct result result = {0};

    while (key_is_pending(&context->store, id) && !signals_count())
        clock_sleep(0.1);
    if (run_open(run, &context->store, id, NULL) < 0 || key_is_collected(run))
        return false;
    if (run_result(run, &result, NULL) > 0)
        return result.verdict != VERDICT_CANCELLED;
    AUTO_FREE char *cancelled = run_cancel_reason(run);
    if (cancelled || lease_has_expired(run))
        watch_once(run, context, &result);
    VEC_EACH (job, &result.jobs)
        if (job->verdict == VERDICT_CANCELLED)
            return false;
    return !cancelled;
}

int launch_with_key(struct run *run, struct context *context, const struct request *request,
                    const struct plan *plan, struct error *err)
{
    AUTO(strmap) struct strmap variables = {0};

    if (request_variables(request, &variables, err) < 0)
        return -1;
    script_options_variables(plan, &variables);
    AUTO_FREE char *print = fingerprint(request, plan, &variables);
    for (;;) {
        AUTO(strv) struct strv ids = {0};
        long slot = key_runs(&context->store, print, &ids);

        if (ids.count && take_over(run, context, ids.items[0]))
            return 1;
        if (run_begin(run, &context->store, err) < 0)
            return -1;
        int won = key_claim(run, print, slot, err);
        if (won > 0)
            return 0;
        run_remove(&context->store, run->id, NULL);
        if (won < 0)
            return -1;
    }
}
