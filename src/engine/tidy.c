#include "engine/tidy.h"

#include "engine/supervisor.h"
#include "plan/cache.h"

void tidy_start(const struct run *run, const struct site *site)
{
    const struct plan *plan = &run->spec.plan;
    AUTO(process) struct process process = {0};

    if ((!plan_has_cache(plan) || plan->uncached) && site->limits.cache == UNKNOWN &&
        keep_workspace_soonest(&site->keep_workspace) == UNKNOWN)
        return;
    supervisor_own_program(&process);
    strv_push_all(&process.argv, TIDY_COMMAND, run->store.home, site->path, NULL);
    process_check(&process, NULL);
}
