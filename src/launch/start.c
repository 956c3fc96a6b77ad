#include "launch/start.h"

#include "launch/cancel_pull.h"
#include "launch/launch.h"
#include "launch/rerun.h"

int launch_start(struct run *run, struct context *context, struct request *request,
                 const struct notifier *progress, struct error *err)
{
    const struct origin *origin = &request->origin;

    if (request->cancels_pull) {
        long count = launch_cancel_pull(context, origin->repository, origin->pull_request);

        replace(&request->skip_reason,
                xasprintf("the comment has cancelled %ld run%s of pull request %ld", count,
                          count == 1 ? "" : "s", origin->pull_request));
    }
    if (request->rerun)
        return rerun_publish(run, context, request, progress, err);
    return launch_publish(run, context, request, err);
}
