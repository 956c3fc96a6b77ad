#include "plan/compare.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/say.h"
#include "cmd/compare_commits.h"
#include "cmd/options.h"
#include "cmd/ssh_option.h"
#include "git/commits.h"
#include "git/history.h"
#include "github/api.h"
#include "launch/checkout.h"
#include "launch/dry_run.h"
#include "launch/launch.h"
#include "launch/submit.h"
#include "remote/near.h"
#include "report/markdown.h"
#include "report/redact.h"

enum {
    ROUNDS_DEFAULT = 3
};

static const struct option_spec own_options[] = {
    {"expect", 0, OPTION_TEXT, "red-green", "also require that BASE fails"},
    {"repeat", 0, OPTION_COUNT, "N", "run each step that has metrics N times a side (default: 3)"},
    {"comment", 0, OPTION_FLAG, NULL, "keep the table in one comment on the pull request"},
    {0},
};

static int check_options(const struct args *args, struct error *err)
{
    const char *expect = args_text(args, "expect");
    long rounds = args_number(args, "repeat", ROUNDS_DEFAULT);

    if (expect && !text_same(expect, "red-green"))
        return fail(err, "--expect takes 'red-green', not '%s'", expect);
    if (rounds < 1 || rounds > ROUNDS_MAX)
        return fail(err, "--repeat takes a number from 1 to %d", ROUNDS_MAX);
    if (args_has(args, "comment") && args_has(args, "detach"))
        return fail(err, "--comment needs the result, so it does not go with --detach");
    return 0;
}

/* What is tested and what is reported on must agree. */
static int settle_origin(struct request *request, const struct commit_pair *pair,
                         const struct args *args, struct error *err)
{
    struct origin *origin = &request->origin;

    origin->default_branch = false;
    origin->uncommitted = false; /* both sides are fresh checkouts */
    if (text_same(pair->head, origin->commit))
        return 0;
    if (args_has(args, "sha") || args_has(args, "pr"))
        return fail(err, "the report would be for commit %s, but HEAD is %s",
                    git_short_id(text_or(origin->commit, "?")).text, git_short_id(pair->head).text);
    if (request->report)
        say("nothing will be reported on commit %s, since HEAD is another",
            git_short_id(origin->commit).text);
    request->report = false;
    replace(&origin->commit, xstrdup(pair->head));
    replace(&origin->branch, NULL);
    origin->fork |= request->event.name != NULL; /* the event says nothing of this commit */
    return 0;
}

/* Checks both commits out in the run's folder, and completes the request. */
static int check_out_sides(struct run *run, const struct context *context, struct request *request,
                           const struct args *args, struct error *err)
{
    AUTO(trigger) struct trigger trigger = {0};
    AUTO(commit_pair) struct commit_pair pair = {0};
    AUTO_FREE char *before = run_copy_path(run, side_names[SIDE_BEFORE]);

    run->spec.workspace = run_copy_path(run, side_names[SIDE_AFTER]);
    if (options_request(request, &trigger, "compare", args, &context->site, err) < 0)
        return -1;
    if (request->skip_reason)
        return 0;
    if (commit_pair_choose(&pair, &args->operands, &trigger, err) < 0 ||
        settle_origin(request, &pair, args, err) < 0 ||
        launch_check_out(context, &request->origin, ".", pair.head, run->spec.workspace,
                         CHECKOUT_FILES, err) < 0)
        return -1;
    for (size_t i = pair.operands; !trigger.jobs.count && i < args->operands.count; i++)
        strv_push(&request->jobs, args->operands.items[i]);
    request->compared_commit = xstrdup(pair.base);
    request->rounds = args_number(args, "repeat", ROUNDS_DEFAULT);
    request->expect_red_green = args_has(args, "expect");
    if (launch_check_out(context, &request->origin, ".", pair.base, before, CHECKOUT_FILES, err) <
        0)
        return -1;
    if (!launch_wants_git_history(request, run->spec.workspace))
        return 0;
    if (launch_check_out(context, &request->origin, ".", pair.head, run->spec.workspace,
                         CHECKOUT_HISTORY, err) < 0)
        return -1;
    git_history_check(run->spec.workspace, &say_notifier);
    return launch_check_out(context, &request->origin, ".", pair.base, before, CHECKOUT_HISTORY,
                            err);
}

static int publish(struct run *run, struct context *context, const struct request *request,
                   struct error *err)
{
    struct run_spec *spec = &run->spec;

    if (!request->skip_reason &&
        launch_plan(&spec->plan, request, spec->workspace, &context->site, &say_notifier, err) < 0)
        return fail_context(err, "in commit %s", git_short_id(request->origin.commit).text);
    if (request->dry_run)
        return dry_run(run, request, &context->site, err);
    return launch_publish(run, context, request, err);
}

/* The run has only held the checkouts, and becomes the copy of the far side's. */
static int compare_over_ssh(struct run *run, struct context *context, const struct request *request,
                            const struct args *args, struct error *err)
{
    AUTO_FREE char *before = run_copy_path(run, side_names[SIDE_BEFORE]);
    struct selection sides[] = {{run->spec.workspace, true}, {before, true}};
    struct outputs outputs = options_outputs(args);
    struct run copy = {0};
    int status = near_submit(context, ssh_destination(args), request, sides, COUNT_OF(sides),
                             &outputs, &copy, err);

    run_remove(&context->store, run->id, NULL);
    run_clear(run);
    *run = copy;
    return status;
}

static void leave_comment(const struct run *run, const struct site *site)
{
    const struct origin *origin = &run->spec.origin;
    AUTO_FREE char *name = text_slug(text_or(origin->name, "all"));
    AUTO_FREE char *marker = xasprintf("compare-%s", name);
    AUTO(result) struct result result = {0};
    AUTO(client) struct client client = {0};
    AUTO(buf) struct buf text = {0};
    struct error err;

    if (run_result(run, &result, NULL) <= 0 || !result.comparison.base || signals_count())
        return;
    if (origin->pull_request == UNKNOWN || !run->spec.report) {
        say("no comment was left: that needs a pull request, its head as HEAD, and a token");
        return;
    }
    redact_report(&text, run, &result, MARKDOWN_CHECK_MAX - 200);
    int status = client_open(&client, site, origin->repository, &err);
    client.budget = 4;
    if (status < 0 || api_keep_comment(&client, origin->pull_request, marker, text.data, &err) < 0)
        say("no comment was left: %s", err.text);
}

static int run_compare(const struct args *args, struct error *err)
{
    AUTO(context) struct context context = {0};
    AUTO(request) struct request request = {0};
    AUTO(run) struct run run = {0};
    struct outputs outputs = options_outputs(args);

    watch_signals();
    if (check_options(args, err) < 0 || ssh_load_context(&context, args, err) < 0 ||
        run_begin(&run, &context.store, err) < 0)
        return -1;
    int status = check_out_sides(&run, &context, &request, args, err);
    bool is_far = status == 0 && ssh_destination(args);
    if (status == 0 && !is_far)
        status = publish(&run, &context, &request, err);
    if (!is_far && (status < 0 || request.dry_run)) {
        run_remove(&context.store, run.id, NULL);
        return signals_count() ? EXIT_CANCELLED : status;
    }
    status = is_far ? compare_over_ssh(&run, &context, &request, args, err)
                    : launch_submit(&run, &context, &request, &outputs, err);
    if (args_has(args, "comment") && run.id)
        leave_comment(&run, &context.site);
    return status;
}

const struct command compare_command = {
    .name = "compare",
    .summary = "run HEAD's job file on two commits, and show them side by side",
    .usage = "[OPTIONS] BASE HEAD [JOB...]\n[OPTIONS] [JOB...]",
    .description =
        "Runs the jobs on both commits of the repository here, each in a checkout of its own. Jobs "
        "with metrics take turns in one allocation, and their medians are compared. In a pull "
        "request's workflow, or with --pr, BASE and HEAD default to its own.\n"
        "Exits with 0 when HEAD passes and no metric is worse than its tolerance; else with HEAD's "
        "status, or with 1 for a regression or an unmet --expect.",
    .examples = "slurm-ci compare main HEAD\n"
                "slurm-ci compare HEAD~1 HEAD --expect red-green libsmm",
    .groups = {{"Comparing", own_options},
               {"Resources, spelled as sbatch spells them", resource_options},
               {"Jobs", job_options},
               {"The run", run_options},
               {"Results", output_options},
               {"Over ssh", ssh_options}},
    .max_operands = OPERANDS_ANY,
    .run = run_compare,
};
