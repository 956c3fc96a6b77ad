#include "launch/submit.h"
#include "archive/copy.h"
#include "base/dir.h"
#include "base/process.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cmd/options.h"
#include "cmd/ssh_option.h"
#include "engine/workspace_history.h"
#include "git/history.h"
#include "git/tree.h"
#include "launch/cache.h"
#include "launch/dry_run.h"
#include "launch/key.h"
#include "launch/launch.h"
#include "launch/start.h"
#include "remote/near.h"
#include "report/workflow.h"

static const struct option_spec own_options[] = {
    {"script", 0, OPTION_PATH, "FILE", "run this sbatch script, honouring its #SBATCH lines"},
    {"snapshot", 0, OPTION_FLAG, NULL, "work in a copy of this folder, so that it can be reused"},
    {"key", 0, OPTION_TEXT, "KEY", "take over the uncollected run with this key and plan, if any"},
    {"send", 0, OPTION_PATH, "PATTERN",
     "with --ssh, also send these files, though git ignores them"},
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
    if (args_has(args, "send") && !ssh_destination(args))
        return fail(err, "--send goes with --ssh");
    if (own && args_has(args, "file"))
        return fail(err, "--file does not go with a command or --script");
    return 0;
}

/* The working folder's path in the repository, or NULL at its top. Without git, the checkout step
 * unpacks the repository in the runner's workspace. */
static char *find_subfolder(void)
{
    const char *workspace = text_or(getenv("GITHUB_WORKSPACE"), NULL);
    AUTO_FREE char *known = git_subfolder(".");
    AUTO_FREE char *top = !known && workspace ? realpath(workspace, NULL) : NULL;
    AUTO_FREE char *here = top ? realpath(".", NULL) : NULL;

    return xstrdup(text_or(here ? path_below(here, top) : known, NULL));
}

static int read_request(struct request *request, const struct args *args, const struct site *site,
                        struct error *err)
{
    AUTO(trigger) struct trigger trigger = {0};

    if (options_request(request, &trigger, "submit", args, site, err) < 0)
        return -1;
    request->origin.subfolder = find_subfolder();
    request->script = xstrdup(args_text(args, "script"));
    strv_extend(&request->command, &args->command);
    if (request->script || request->command.count)
        strv_clear(&request->jobs);
    else if (!request->jobs.count)
        strv_extend(&request->jobs, &args->operands);
    request->key = request->rerun ? NULL : xstrdup(args_text(args, "key"));
    request->snapshot =
        args_has(args, "snapshot") || request->key || (request->detach && in_workflow());
    return 0;
}

static bool lacks_dashes(const struct request *request, const struct error *err)
{
    if (err->kind != ERROR_MISSING || !request->jobs.count)
        return false;
    AUTO_FREE char *program = process_find(request->jobs.items[0]);
    return program;
}

static int make_plan(struct plan *plan, const struct request *request, const struct site *site,
                     struct error *err)
{
    shape_init(&plan_shape, plan);
    if (request->skip_reason || request->rerun ||
        launch_plan(plan, request, NULL, site, &say_notifier, err) == 0)
        return 0;
    return lacks_dashes(request, err) ? fail(err, "%s; a command goes after '--'", err->text) : -1;
}

/* Returns whether the run, whose id is known by now, works in a snapshot. */
static bool place_run(struct run *run, const struct request *request, const struct plan *plan)
{
    bool snapshot = request->snapshot && (plan->jobs.count || request->rerun);

    shape_copy(&plan_shape, &run->spec.plan, plan);
    run->spec.workspace = snapshot ? run_path(run, RUN_WORKSPACE) : path_absolute(".");
    return snapshot;
}

static int create(struct run *run, struct context *context, struct request *request,
                  const struct plan *plan, struct error *err)
{
    AUTO_FREE char *here = path_absolute(".");
    AUTO(strmap) struct strmap variables = {0};

    /* Found now, and not after a long copy. */
    if (request_variables(request, &variables, err) < 0 ||
        (plan->jobs.count && cluster_present(err) < 0))
        return -1;
    int found = request->key ? launch_with_key(run, context, request, plan, err)
                             : run_begin(run, &context->store, err);
    if (found > 0)
        say("taking over run %s, which has the same key and plan", run->id);
    if (found != 0)
        return found;
    if (plan->git_history && plan->jobs.count)
        git_history_check(here, &say_notifier);
    launch_select(run, request, NULL, &context->site);
    if ((place_run(run, request, plan) &&
         (tree_copy(here, run->spec.workspace, context->store.home, err) < 0 ||
          launch_trim_snapshot(run, err) < 0 ||
          workspace_history_add(run, here, run->spec.workspace, err) < 0)) ||
        launch_start(run, context, request, &say_notifier, err) < 0) {
        run_remove(&context->store, run->id, NULL);
        return -1;
    }
    return 0;
}

static int submit_over_ssh(struct context *context, const struct request *request,
                           const struct args *args, struct error *err)
{
    struct outputs outputs = options_outputs(args);
    AUTO(store) struct store state = {0};
    AUTO(strv) struct strv patterns = {0};

    if (store_open(&state, err) < 0)
        return -1;
    args_list(args, "send", &patterns);
    struct selection here = {".", .patterns = &patterns, .except = state.home};
    return near_submit(context, ssh_destination(args), request, &here, 1, &outputs, NULL, err);
}

static int run_submit(const struct args *args, struct error *err)
{
    AUTO(context) struct context context = {0};
    AUTO(request) struct request request = {0};
    AUTO(plan) struct plan plan = {0};
    AUTO(run) struct run run = {0};
    struct outputs outputs = options_outputs(args);

    watch_signals();
    if (check_form(args, err) < 0 || ssh_load_context(&context, args, err) < 0 ||
        read_request(&request, args, &context.site, err) < 0)
        return signals_count() ? EXIT_CANCELLED : -1;
    if (ssh_destination(args))
        return submit_over_ssh(&context, &request, args, err);
    if (make_plan(&plan, &request, &context.site, err) < 0 ||
        (!request.dry_run && create(&run, &context, &request, &plan, err) < 0))
        return signals_count() ? EXIT_CANCELLED : -1;
    if (!request.dry_run)
        return launch_submit(&run, &context, &request, &outputs, err);
    run_locate_dry(&run, &context.store);
    place_run(&run, &request, &plan);
    return dry_run(&run, &request, &context.site, err);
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
               {"Results", output_options},
               {"Over ssh", ssh_options}},
    .max_operands = OPERANDS_ANY,
    .takes_command = true,
    .run = run_submit,
};
