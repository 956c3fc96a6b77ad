#include "cron/unattended.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/say.h"
#include "launch/dry_run.h"
#include "launch/launch.h"
#include "plan/job_file.h"
#include "report/terminal.h"
#include "report/workflow.h"

const struct option_spec unattended_options[] = {
    {"verbose", 'v', OPTION_FLAG, NULL, "say what happens, as on a terminal"},
    {0},
};

static const struct option_group order_groups[OPTION_GROUPS_MAX] = {
    {"Resources", resource_options},
    {"Jobs", job_options},
};

void unattended_keep_options(const struct args *args, struct strv *options)
{
    VEC_EACH (given, &args->options)
        for (const struct option_group *group = order_groups; group->title; group++)
            for (const struct option_spec *spec = group->options; spec->name; spec++)
                if (spec == given->spec)
                    strv_pushf(options, "--%s%s%s", spec->name, *given->value ? "=" : "",
                               given->value);
}

/* The options of an order, read again. */
struct reading {
    struct strv words;
    struct args args;
};

static void reading_clear(struct reading *reading)
{
    int saved = errno;

    args_clear(&reading->args);
    strv_clear(&reading->words);
    errno = saved;
}

static int read_order(struct reading *reading, const struct order *order, struct error *err)
{
    strv_push(&reading->words, "nightly");
    strv_extend(&reading->words, &order->options);
    return args_parse(&reading->args, order_groups, (int)reading->words.count, reading->words.items,
                      err);
}

/* The checkout is about to go, and its path would fill a commit's status. */
static void drop_folder(struct error *err, const char *folder)
{
    AUTO_FREE char *prefix = xasprintf("%s/", folder);

    for (char *at = err->text; (at = strstr(at, prefix));)
        memmove(at, at + strlen(prefix), strlen(at + strlen(prefix)) + 1);
}

static int plan(struct cron *cron, struct run *run, const struct order *order, struct error *err)
{
    AUTO(reading) struct reading reading = {0};
    AUTO(plan_request) struct plan_request request = {0};

    if (read_order(&reading, order, err) < 0)
        return -1;
    launch_request(&request, &reading.args);
    AUTO_FREE char *file = path_join(run->spec.workspace, request.file);
    request.file = file;
    request.event = &order->event;
    request.notifier = cron->news;
    strv_extend(&request.jobs, &order->jobs);
    if (!request.mode) {
        request.mode = order->mode;
        request.mode_optional = order->mode_optional;
    }
    if (plan_make(&run->spec.plan, &request, cron->site, err) == 0)
        return 0;
    drop_folder(err, run->spec.workspace);
    return -1;
}

/* What runs the same jobs by hand. */
static char *command_text(const struct run_spec *spec, struct args *args)
{
    AUTO_FREE char *mode = NULL;

    VEC_EACH (job, &spec->plan.jobs)
        if (!strv_has(&args->operands, job->group))
            strv_push(&args->operands, job->group);
    if (!args_has(args, "mode") && !text_same(spec->plan.mode, DEFAULT_MODE))
        mode = xasprintf("submit --mode %s", spec->plan.mode);
    AUTO_FREE char *submit = launch_command_text(text_or(mode, "submit"), args);
    return xasprintf("git checkout %s && %s", spec->origin.commit, submit);
}

static int publish(struct cron *cron, struct run *run, const struct order *order, struct error *err)
{
    struct unattended *self = (struct unattended *)cron;
    AUTO(reading) struct reading reading = {0};
    AUTO(strmap) struct strmap variables = {0};

    if (read_order(&reading, order, err) < 0)
        return -1;
    if (run->spec.plan.jobs.count)
        run->spec.origin.command = command_text(&run->spec, &reading.args);
    if (!args_has(self->args, "dry-run"))
        return launch_publish(run, &self->context, &reading.args, err);
    if (launch_describe(&run->spec, cron->site, &reading.args, &variables, err) < 0)
        return -1;
    dry_run(run, &reading.args);
    return 0;
}

static void announce(struct cron *cron, const struct result *result)
{
    AUTO(buf) struct buf text = {0};

    notify(&cron->trouble, "the nightly of %s, branch %s, did not pass",
           text_or(result->origin.repository, "?"), text_or(result->origin.branch, "?"));
    terminal_summary(&text, result, false);
    fputs(buf_text(&text), stderr);
}

static int watch(struct cron *cron, struct run *run, enum pace pace, struct result *result,
                 struct error *err)
{
    struct unattended *self = (struct unattended *)cron;
    bool shows = pace == PACE_SHOW;
    struct watch how = {.cancels = self->cancels,
                        .quiet = !shows || !self->verbose,
                        .inner = !shows,
                        .args = shows ? self->args : NULL};

    if (pace == PACE_STEP) {
        watch_once(run, &self->context, result);
        return 0;
    }
    int status = watch_run(run, &self->context, &how, result, err);
    if (status < 0 || !shows)
        return status;
    self->shown = true;
    self->status = status;
    if (how.quiet && verdict_is_bad(result->verdict))
        announce(cron, result);
    return 0;
}

int unattended_open(struct unattended *self, const struct args *args, struct error *err)
{
    self->args = args;
    self->verbose = args_has(args, "verbose") || in_workflow() || isatty(STDERR_FILENO);
    self->cancels = in_workflow();
    self->cron = (struct cron){.site = &self->context.site,
                               .store = &self->context.store,
                               .cluster = &self->context.cluster,
                               .news = self->verbose ? say_notifier : (struct notifier){0},
                               .trouble = say_notifier,
                               .plan = plan,
                               .publish = publish,
                               .watch = watch,
                               .announce = announce};
    watch_signals();
    return context_load(&self->context, err);
}

void unattended_clear(struct unattended *self)
{
    context_clear(&self->context);
}

int unattended_status(const struct unattended *self)
{
    if (signals_count())
        return EXIT_CANCELLED;
    return self->cron.failures ? EXIT_INFRASTRUCTURE : 0;
}
