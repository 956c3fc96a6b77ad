#include "launch/cancel_pull.h"

#include "base/text.h"
#include "cli/say.h"
#include "watch/watch.h"

long launch_cancel_pull(struct context *context, const char *repository, long pull)
{
    AUTO(strv) struct strv ids = {0};
    long count = 0;

    store_active_runs(&context->store, &ids, NULL);
    VEC_EACH (id, &ids) {
        AUTO(run) struct run run = {0};
        AUTO(result) struct result result = {0};
        struct error err;

        if (run_open(&run, &context->store, *id, NULL) < 0 || run_is_finished(&run) ||
            !text_same(run.spec.origin.repository, repository) ||
            run.spec.origin.pull_request != pull)
            continue;
        if (run_request_cancel(&run, "the run was ended by the comment '/slurm-ci cancel'", &err) <
            0) {
            say("%s", err.text);
            continue;
        }
        watch_once(&run, context, &result);
        count++;
    }
    return count;
}
