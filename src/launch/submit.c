#include "launch/submit.h"

#include <stdio.h>

#include "base/signals.h"
#include "cli/say.h"

int launch_submit(struct run *run, struct context *context, const struct request *request,
                  const struct outputs *outputs, struct error *err)
{
    struct watch how = {.cancels = true, .outputs = *outputs};
    AUTO(result) struct result result = {0};

    if (!request->detach)
        return watch_run(run, context, &how, &result, err);
    watch_until_submitted(run, context, NULL, &result);
    bool refused = false;
    VEC_EACH (job, &result.jobs)
        refused |= job->verdict == VERDICT_REFUSED;
    if (refused || signals_count())
        return watch_run(run, context, &how, &result, err);
    watch_announce(run, &result);
    if (result.verdict == VERDICT_SKIPPED)
        say("skipped: %s", result.reason);
    puts(run->id);
    return 0;
}
