#include <string.h>

#include "archive/copy.h"
#include "base/dir.h"
#include "base/process.h"
#include "base/signals.h"
#include "cli/command.h"
#include "cli/say.h"
#include "launch/dry_run.h"
#include "launch/key.h"
#include "launch/launch.h"
#include "launch/submit.h"
#include "report/workflow.h"
#include "watch/watch.h"

static const struct option_spec own_options[] = {
    {"script", 0, OPTION_PATH, "FILE", "run this sbatch script, honouring its #SBATCH lines"},
    {"snapshot", 0, OPTION_FLAG, NULL, "work in a copy of this folder, so that it can be reused"},
    {"key", 0, OPTION_TEXT, "KEY", "take over the uncollected run with this key and plan, if any"},
    {0},
};

static int check_form(const struct args *args, struct error *err)
{
    bool own = args->has_dashes || args_has(args, "script");

    if (args->has_dashes && !args->command.count && !args_has(args, "script"))
        return fail(err, "no command follows '--'");
    if (own && args->operands.count)
        return fail(err, "'%s' would be a job of the job file, which does not go with %s",
                    args->operands.items[0], args->has_dashes ? "a command" : "--script");
    if (own && args_has(args, "file"))
        return fail(err, "--file does not go with a command or --script");
    return 0;
}

static bool lacks_dashes(const struct args *args, const struct error *err)
{
    if (err->kind != ERROR_MISSING || !args->operands.count)
        return false;
    AUTO_FREE char *program = process_find(args->operands.items[0]);
    return program;
}

static int describe(struct run_spec *spec, const struct site *site, const struct args *args,
                    struct error *err)
{
    AUTO(trigger) struct trigger trigger = {0};
    AUTO(plan_request) struct plan_request request = {0};

    if (start_describe(spec, &trigger, &request, site, args, err) < 0)
        return -1;
    request.script = args_text(args, "script");
    strv_extend(&request.command, &args->command);
    if (!request.script && !request.command.count)
        strv_extend(&request.jobs, trigger.jobs.count ? &trigger.jobs : &args->operands);
    spec->origin.command = launch_command_text("submit", args);
    spec->workspace = path_absolute(".");
    if (spec->skip_reason || plan_make(&spec->plan, &request, site, err) == 0)
        return 0;
    return lacks_dashes(args, err) ? fail(err, "%s; a command goes after '--'", err->text) : -1;
}

/* Moves the description into the run, whose id is known by now. */
static bool adopt(struct run *run, struct run_spec *spec, const struct args *args)
{
    bool snapshot = spec->plan.jobs.count && (args_has(args, "snapshot") || args_has(args, "key") ||
                                              (args_has(args, "detach") && in_workflow()));

    run->spec = *spec;
    *spec = (struct run_spec){0};
    if (snapshot)
        replace(&run->spec.workspace, run_path(run, RUN_WORKSPACE));
    return snapshot;
}

static int create(struct run *run, struct run_spec *spec, struct context *context,
                  const struct args *args, struct error *err)
{
    const char *key = args_text(args, "key");
    AUTO(strmap) struct strmap variables = {0};

    if (launch_describe(spec, &context->site, args, &variables, err) < 0)
        return -1;
    if (args_has(args, "dry-run")) {
        run_imagine(run, &context->store);
        adopt(run, spec, args);
        return 0;
    }
    if (spec->plan.jobs.count && cluster_present(err) < 0)
        return -1;
    int found = key ? launch_with_key(run, context, key, spec, &variables, err)
                    : run_begin(run, &context->store, err);
    if (found > 0)
        say("taking over run %s, which has the same key and plan", run->id);
    if (found != 0)
        return found;
    AUTO_FREE char *here = xstrdup(spec->workspace);
    if ((adopt(run, spec, args) &&
         tree_copy(here, run->spec.workspace, context->store.home, err) < 0) ||
        launch_publish(run, context, args, err) < 0) {
        run_remove(&context->store, run->id, NULL);
        return -1;
    }
    return 0;
}

static int run_submit(const struct args *args, struct error *err)
{
    AUTO(context) struct context context = {0};
    AUTO(run_spec) struct run_spec spec = {0};
    AUTO(run) struct run run = {0};

    watch_signals();
    if (check_form(args, err) < 0 || context_load(&context, err) < 0 ||
        describe(&spec, &context.site, args, err) < 0 ||
        create(&run, &spec, &context, args, err) < 0)
        return signals_count() ? EXIT_CANCELLED : -1;
    if (!args_has(args, "dry-run"))
        return start_run(&run, &context, args, err);
    dry_run(&run, args);
    return 0;
}

const struct command submit_command = {
    .name = "submit",
    .summary = "run a command, a script or the job file's jobs on Slurm",
    .usage =
        "[OPTIONS] -- COMMAND [ARG...]\n[OPTIONS] --script FILE [-- ARG...]\n[OPTIONS] [JOB...]",
    .description =
        "Submits the jobs, shows their output as it is written, packs their logs into an archive "
        "and exits with the test's own code. SIGINT, SIGTERM and SIGHUP cancel the jobs first.\n"
        "Other exit statuses: 124 time limit, 125 fault of the cluster, 130 cancelled, 137 out of "
        "memory, 64 bad usage or a request that Slurm refuses.",
    .examples = "slurm-ci submit -p v100 --gpus-per-node 4 -t 20m -- ctest --test-dir build\n"
                "slurm-ci submit --script gpu-tests.sbatch --archive logs.tar.gz\n"
                "slurm-ci submit --mode full libsmm",
    .groups = {{"Resources, spelled as sbatch spells them", resource_options},
               {"Jobs", job_options},
               {"Submitting", own_options},
               {"The run", run_options},
               {"Results", output_options}},
    .max_operands = OPERANDS_ANY,
    .takes_command = true,
    .run = run_submit,
};
