#include "cron/cron.h"

#include <stdio.h>
#include <unistd.h>

#include "base/signals.h"
#include "base/text.h"
#include "cli/say.h"
#include "report/terminal.h"
#include "report/workflow.h"

int cron_open(struct cron *cron, bool verbose, struct error *err)
{
    cron->verbose = verbose || in_workflow() || isatty(STDERR_FILENO);
    cron->progress = cron->verbose ? say_notifier : (struct notifier){0};
    cron->warnings = say_notifier;
    watch_signals();
    return context_load(&cron->context, err);
}

void cron_clear(struct cron *cron)
{
    context_clear(&cron->context);
}

int cron_status(const struct cron *cron)
{
    if (signals_count())
        return EXIT_CANCELLED;
    return cron->failures ? EXIT_INFRASTRUCTURE : 0;
}

void cron_announce(struct cron *cron, const struct result *result)
{
    AUTO(buf) struct buf text = {0};

    notify(&cron->warnings, "the nightly of %s, branch %s, did not pass",
           text_or(result->origin.repository, "?"), text_or(result->origin.branch, "?"));
    terminal_summary(&text, result, false);
    fputs(buf_text(&text), stderr);
}

/* Often it is for our owner to mend, who does not look at the commit's status. */
void cron_tell_if_refused(struct cron *cron, const struct run *run, const struct result *result)
{
    if (result->verdict == VERDICT_REFUSED && text_same(run->spec.origin.trigger, "poll"))
        notify(&cron->warnings, "%s: run %s was refused: %s", run->spec.origin.repository, run->id,
               result->reason);
}

void cron_fail(struct cron *cron, const char *subject, const struct error *err)
{
    notify(&cron->warnings, "%s%s%s", text_or(subject, ""), subject ? ": " : "", err->text);
    cron->failures++;
}

int cron_needs_slurm(struct error *err)
{
    if (cluster_present(NULL) == 0)
        return 0;
    return fail(err,
                "cannot find 'sbatch' in PATH (%s); cron reads no profile, so put a line PATH=... "
                "with sbatch's folder at the top of the crontab, or start slurm-ci through "
                "'bash -lc'",
                text_or(getenv("PATH"), "not set"));
}

static int wait_for(struct cron *cron, struct run *run, bool shows, struct result *result,
                    struct error *err)
{
    struct watch how = {.cancels = in_workflow(),
                        .quiet = !shows || !cron->verbose,
                        .inner = !shows,
                        .outputs = shows ? cron->outputs : (struct outputs){0}};
    int status = watch_run(run, &cron->context, &how, result, err);

    if (status < 0 || !shows)
        return status;
    cron->shown = true;
    cron->status = status;
    if (how.quiet && verdict_is_bad(result->verdict))
        cron_announce(cron, result);
    return 0;
}

int cron_advance(struct cron *cron, struct run *run, enum waiting waiting, struct result *result,
                 struct error *err)
{
    int finished = run_result(run, result, err);

    if (finished < 0 || waiting == WAIT_READ_ONLY)
        return finished;
    if (!finished && run->spec.plan.jobs.count && cron_needs_slurm(err) < 0)
        return -1;
    result_clear(result);
    if (waiting == WAIT_NOT)
        watch_once(run, &cron->context, result);
    else if (wait_for(cron, run, waiting == WAIT_SHOWING, result, err) < 0)
        return -1;
    if (!finished)
        cron_tell_if_refused(cron, run, result);
    return result->state == STATE_FINISHED;
}

int cron_cancel(struct cron *cron, struct run *run, const char *reason, struct error *err)
{
    AUTO(result) struct result result = {0};

    if (run_request_cancel(run, reason, err) < 0)
        return -1;
    return cron_advance(cron, run, WAIT_NOT, &result, err) < 0 ? -1 : 0;
}
