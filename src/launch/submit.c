#include "launch/submit.h"

#include <stdio.h>

#include "base/signals.h"
#include "cli/say.h"
#include "launch/launch.h"
#include "watch/watch.h"

enum {
    LEASE_DEFAULT = 300
};

const struct option_spec run_options[] = {
    {"lease", 0, OPTION_DURATION, "DURATION",
     "how long a job outlives a killed slurm-ci (default: 5m)"},
    {"detach", 0, OPTION_FLAG, NULL, "print the run's id and exit; 'wait' or 'poll' carries on"},
    {"dry-run", 0, OPTION_FLAG, NULL, "print the scripts and the sbatch commands, and stop"},
    {"pr", 0, OPTION_COUNT, "N", "report on this pull request"},
    {"sha", 0, OPTION_TEXT, "SHA", "report on this commit; naming a fork's commit approves it"},
    {0},
};

int start_lease(struct run_spec *spec, const struct args *args, struct error *err)
{
    if (args_has(args, "detach")) {
        for (const struct option_spec *option = output_options; option->name; option++)
            if (args_has(args, option->name))
                return fail(err, "a detached run has no %s yet; give --%s to 'slurm-ci wait'",
                            option->name, option->name);
        spec->lease = UNKNOWN;
        return 0;
    }
    spec->lease = args_number(args, "lease", LEASE_DEFAULT);
    return spec->lease < 1 ? fail(err, "--lease must be 1s or more") : 0;
}

int start_describe(struct run_spec *spec, struct trigger *trigger, struct plan_request *request,
                   const struct site *site, const struct args *args, struct error *err)
{
    struct trigger_request wanted = {".", args_number(args, "pr", UNKNOWN), args_text(args, "sha"),
                                     args_has(args, "dry-run"), say_notifier};

    shape_init(&run_spec_shape, spec);
    launch_request(request, args);
    if (start_lease(spec, args, err) < 0 || watch_check_outputs(args, err) < 0 ||
        trigger_resolve(trigger, &wanted, site, err) < 0)
        return -1;
    request->mode = trigger->mode ? trigger->mode : request->mode;
    request->event = trigger->event.name ? &trigger->event : NULL;
    shape_copy(&origin_shape, &spec->origin, &trigger->origin);
    spec->report = trigger->report;
    spec->skip_reason = xstrdup(trigger->skipped);
    return 0;
}

int start_run(struct run *run, struct context *context, const struct args *args, struct error *err)
{
    struct watch how = {.cancels = true, .args = args};
    AUTO(result) struct result result = {0};

    if (!args_has(args, "detach"))
        return watch_run(run, context, &how, &result, err);
    watch_once(run, context, &result);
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
