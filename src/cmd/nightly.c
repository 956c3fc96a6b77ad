#include "cron/nightly.h"

#include <stdio.h>
#include <strings.h>

#include "base/signals.h"
#include "base/text.h"
#include "cli/command.h"
#include "cmd/options.h"
#include "cron/gc.h"
#include "cron/remote.h"
#include "git/url.h"
#include "report/workflow.h"

static const struct option_spec options[] = {
    {"repo", 0, OPTION_TEXT, "OWNER/NAME", "the repository on GitHub, to fetch and to report to"},
    {"url", 0, OPTION_TEXT, "GIT-URL", "fetch from this remote; without --repo, report nowhere"},
    {"branch", 0, OPTION_TEXT, "BRANCH", "the branch to test (default: the default branch)"},
    {"force", 0, OPTION_FLAG, NULL, "also run a commit that has passed already"},
    {"issue", 0, OPTION_FLAG, NULL, "keep a tracking issue open while the nights are red"},
    {"bisect", 0, OPTION_FLAG, NULL, "after a red night, find the first bad commit"},
    {"detach", 0, OPTION_FLAG, NULL, "print the run's id and leave the rest to poll"},
    {"dry-run", 0, OPTION_FLAG, NULL, "fetch, print the scripts and the sbatch commands, and stop"},
    {"lease", 0, OPTION_DURATION, "DURATION",
     "end the jobs this long after our death (default: never; 5m in a workflow)"},
    {0},
};

static int choose_source(struct nightly *nightly, const struct site *site, struct error *err)
{
    if (nightly->url && git_url_has_token(nightly->url))
        return fail(err, "a token in --url " CREDENTIAL_ADVICE);
    if (!nightly->repository && !nightly->url)
        nightly->repository = text_or(getenv("GITHUB_REPOSITORY"), NULL);
    if (!nightly->repository && !nightly->url && site->repositories.count == 1)
        nightly->repository = site->repositories.items->name;
    if (!nightly->repository && !nightly->url)
        return fail(err, "say what to test, with --repo OWNER/NAME or --url GIT-URL");
    VEC_EACH (known, &site->repositories) {
        if (nightly->repository && strcasecmp(known->name, nightly->repository) == 0) {
            nightly->url = text_or(nightly->url, known->url);
            nightly->issue |= known->nightly_issue;
        }
    }
    return 0;
}

/* For a run that was not waited for. A request that Slurm refuses is known by now. */
static int leave(const struct context *context, const struct result *result, struct error *err)
{
    AUTO(run) struct run run = {0};

    if (run_open(&run, &context->store, result->run, err) < 0)
        return -1;
    watch_announce(&run, result);
    puts(run.id);
    return result->verdict == VERDICT_REFUSED ? EXIT_USAGE : 0;
}

static int run(const struct args *args, struct error *err)
{
    AUTO(cron) struct cron cron = {.outputs = options_outputs(args)};
    AUTO(strv) struct strv kept = {0};
    AUTO(result) struct result result = {0};

    options_settings(args, &kept);
    struct nightly nightly = {.repository = args_text(args, "repo"),
                              .url = args_text(args, "url"),
                              .branch = args_text(args, "branch"),
                              .options = kept,
                              .jobs = args->operands,
                              .force = args_has(args, "force"),
                              .detach = args_has(args, "detach"),
                              .dry_run = args_has(args, "dry-run"),
                              .issue = args_has(args, "issue"),
                              .bisect = args_has(args, "bisect")};
    long lease;

    if (options_show_secret(args))
        return fail(err, "a nightly stores its options, so write only --secret NAME, or name a "
                         "file in the repository's 'secrets' in the site file");
    if (options_lease(args, &lease, err) < 0 || outputs_check(&cron.outputs, err) < 0 ||
        cron_open(&cron, args_has(args, "verbose"), err) < 0 ||
        choose_source(&nightly, &cron.context.site, err) < 0)
        return -1;
    nightly.lease = in_workflow() || args_has(args, "lease") ? lease : UNKNOWN;
    /* First, so that there is room for tonight. */
    if (!nightly.dry_run) {
        struct gc gc = {.keep = cron.context.site.keep};

        gc_jobs(&cron, &gc);
        gc_files(&cron, &gc);
    }
    int status = nightly_run(&cron, &nightly, &result, err);
    if (cron.shown && status >= 0)
        return cron.status;
    if (signals_count())
        return EXIT_CANCELLED;
    return status > 0 ? leave(&cron.context, &result, err) : status;
}

const struct command nightly_command = {
    .name = "nightly",
    .summary = "for cron: fetch a branch and run its full tests",
    .usage = "[OPTIONS] [JOB...]",
    .description =
        "Fetches the branch, runs the jobs of the event 'schedule' in mode 'full' in a fresh "
        "checkout, reports on the commit and keeps the archive. It exits as submit does.\n"
        "A commit that has passed already is skipped. A nightly that overlaps another submits "
        "nothing, and one that was killed is carried on by the next, or by poll. Off a terminal it "
        "prints only trouble, which cron then mails.",
    .examples = "slurm-ci nightly --repo cp2k/dbcsr --issue --bisect\n"
                "slurm-ci nightly --url git@example.org:lab/solver.git --branch develop",
    .groups = {{"Options", options},
               {"Resources", resource_options},
               {"Jobs", job_options},
               {"Results", output_options},
               {"Messages", cron_options}},
    .max_operands = OPERANDS_ANY,
    .run = run,
};
