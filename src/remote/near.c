#include "remote/near.h"

#include <stdio.h>
#include <string.h>

#include "base/dir.h"
#include "base/random.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/say.h"
#include "git/history.h"
#include "launch/launch.h"
#include "launch/variables_used.h"
#include "remote/caller.h"
#include "report/workflow.h"
#include "watch/run_reporter.h"

static void start(void *caller, const struct engine_hooks *hooks)
{
    mirror_show(&((struct caller *)caller)->mirror, hooks);
}

static bool step(void *context)
{
    struct caller *caller = context;

    caller_step(caller);
    return !caller->ended;
}

static void cancel(void *caller, const char *reason)
{
    caller_cancel(caller, reason);
}

static void await_logs_url(void *caller)
{
    caller_await_logs_url(caller);
}

static struct relay relay_of(struct caller *caller)
{
    return (struct relay){caller,
                          start,
                          step,
                          cancel,
                          &caller->mirror.result,
                          &caller->mirror.version,
                          caller->destination,
                          await_logs_url};
}

/* Steps until there is something to show, or with `to_the_end` until the call has ended. */
static void call(struct caller *caller, bool to_the_end)
{
    const struct mirror *mirror = &caller->mirror;
    bool is_logs = caller->call.verb == VERB_LOGS;

    while (!caller->ended && (to_the_end || !(is_logs ? mirror->run.id : mirror->result.run))) {
        if (signals_count() && (mirror->request || caller->call.cancel)) {
            caller_cancel(caller, "slurm-ci was stopped");
        } else if (signals_count()) {
            caller->status = EXIT_CANCELLED;
            return;
        }
        caller_step(caller);
    }
}

/* Whatever the far side says, nothing but a result is a pass. */
static int report_failure(struct caller *caller)
{
    return caller_report(caller) ? caller->status : EXIT_INFRASTRUCTURE;
}

/* A hosted runner is gone after its job, and then nobody else would end the run's reports. Who only
 * looks at a run leaves them to its owner. */
static int give_up(struct caller *caller, struct context *context)
{
    const struct call_message *call = &caller->call;
    const char *id = text_or(caller->mirror.run.id, call->run);
    int status = report_failure(caller);

    if (id && (caller->mirror.request || call->cancel || in_workflow()))
        mirror_abandon(&context->store, &context->site, id,
                       caller->cancelled_at ? VERDICT_CANCELLED : VERDICT_INFRASTRUCTURE);
    return status;
}

static int watch(struct caller *caller, struct context *context, struct watch how,
                 struct result *result, struct error *err)
{
    struct relay relay = relay_of(caller);

    call(caller, false);
    if (!caller->mirror.result.run)
        return caller->ended ? give_up(caller, context) : report_failure(caller);
    how.relay = &relay;
    int status = watch_run(&caller->mirror.run, context, &how, result, err);
    if (status < 0 || result->state == STATE_FINISHED || !caller->ended)
        return status;
    return give_up(caller, context);
}

int near_watch(struct context *context, const char *destination, const char *run,
               const char *cancel_reason, const struct watch *how, struct result *result,
               struct error *err)
{
    AUTO(caller) struct caller caller = {destination, .mirror = {&context->store, destination}};

    watch_signals();
    shape_init(&call_message_shape, &caller.call);
    caller.call.verb = VERB_WATCH;
    caller.call.run = xstrdup(run);
    caller.call.cancel = xstrdup(cancel_reason);
    return watch(&caller, context, *how, result, err);
}

int near_logs(struct context *context, const char *destination, const char *run, const char *job,
              bool follow, struct error *err)
{
    AUTO(caller) struct caller caller = {destination, .mirror = {&context->store, destination}};
    struct relay relay = relay_of(&caller);

    watch_signals();
    shape_init(&call_message_shape, &caller.call);
    caller.call.verb = VERB_LOGS;
    caller.call.run = xstrdup(run);
    caller.call.job = xstrdup(job);
    caller.call.follow = follow;
    call(&caller, false);
    int status = caller.mirror.run.id
                     ? watch_logs(&caller.mirror.run, context, job, follow, &relay, err)
                     : 0;
    return status ? status : caller_report(&caller);
}

void near_send_file(char **path, const char *name, struct strmap *files)
{
    AUTO_FREE char *source = *path ? realpath(*path, NULL) : NULL;
    AUTO_FREE char *here = realpath(".", NULL);

    if (!source || !here)
        return;
    const char *inside = path_below(source, here);
    replace(path, inside ? xstrdup(inside) : xasprintf(".slurm-ci-sent/%s", name));
    strmap_set(files, *path, source);
}

/* Makes each NAME a NAME=VALUE. */
static void spell_out(struct strv *list, const struct strmap *variables)
{
    VEC_EACH (given, list) {
        (*given)[strcspn(*given, "=")] = '\0';
        replace(given, xasprintf("%s=%s", *given, strmap_get(variables, *given)));
    }
}

/* The far side has none of our variables, nor our folder's name. */
static int prepare_request(struct request *request, struct strmap *variables, struct error *err)
{
    if (request_variables(request, variables, err) < 0)
        return -1;
    strv_clear(&request->settings);
    spell_out(&request->env, variables);
    spell_out(&request->secrets, variables);
    if (!request->origin.repository)
        replace(&request->origin.folder, path_absolute("."));
    return 0;
}

/* The .git of each folder is made in an unpublished run, which goes when the call has ended. */
struct histories {
    struct run run;
};

static void histories_clear(struct histories *histories)
{
    if (histories->run.id)
        run_remove(&histories->run.store, histories->run.id, NULL);
    run_clear(&histories->run);
}

static int add_folders(struct caller *caller, struct histories *histories,
                       const struct selection *folders, size_t count, struct error *err)
{
    struct request *request = &caller->call.request;
    AUTO(strmap) struct strmap files = {0};

    if (count && launch_wants_git_history(request, folders->folder) &&
        run_begin(&histories->run, caller->mirror.store, err) < 0)
        return -1;
    if (histories->run.id && count == 1)
        git_history_check(folders->folder, &say_notifier);
    /* These go even if git ignores them. A comparison's job file is that of its commit. */
    if (count == 1 && !request->script && !request->command.count && !request->file)
        request->file = xstrdup(".slurm-ci.yml");
    if (count == 1) {
        near_send_file(&request->file, "jobs.yml", &files);
        near_send_file(&request->script, "script", &files);
    }
    for (size_t i = 0; i < count; i++) {
        struct selection selection = folders[i];
        AUTO_FREE char *history = histories->run.id ? run_path(&histories->run, "%zu", i) : NULL;

        if (history && (dir_make(history, 0700, err) < 0 ||
                        git_history_copy(selection.folder, history, err) < 0))
            return -1;
        selection.history = history;
        selection.extra = &files;
        selection.folder = request->skip_reason ? NULL : selection.folder;
        if (upload_add(&caller->upload, &caller->call, &selection, err) < 0)
            return -1;
    }
    return 0;
}

/* As launch_submit() does for a detached run. */
static int leave(struct caller *caller, struct context *context, const struct watch *how,
                 struct error *err)
{
    const struct result *result = &caller->mirror.result;
    struct run *run = &caller->mirror.run;
    AUTO(result) struct result last = {0};
    bool refused = false;

    call(caller, true);
    if (!result->run || *caller->error.text)
        return report_failure(caller);
    VEC_EACH (job, &result->jobs)
        refused |= job->verdict == VERDICT_REFUSED;
    if (refused || signals_count())
        return near_watch(context, caller->destination, run->id,
                          refused ? NULL : "slurm-ci was stopped", how, &last, err);
    struct run_reporter *reporter = run_reporter_create(run, &context->site, &say_notifier);
    run_reporter_update(reporter, result, false);
    run_reporter_destroy(reporter);
    watch_announce(run, result);
    puts(run->id);
    return 0;
}

int near_submit(struct context *context, const char *destination, const struct request *request,
                const struct selection *folders, size_t count, const struct outputs *outputs,
                struct run *copy, struct error *err)
{
    AUTO(caller)
    struct caller caller = {destination, .mirror = {&context->store, destination, request}};
    struct watch how = {.cancels = true, .outputs = *outputs};
    AUTO(strmap) struct strmap variables = {0};
    AUTO(histories) struct histories histories = {0};
    AUTO(result) struct result result = {0};

    caller.call.token = random_token(24);
    shape_copy(&request_shape, &caller.call.request, request);
    if (prepare_request(&caller.call.request, &variables, err) < 0 ||
        add_folders(&caller, &histories, folders, count, err) < 0)
        return signals_count() ? EXIT_CANCELLED : -1;
    call(&caller, false);
    if (!caller.mirror.run.id)
        return request->dry_run ? caller_report(&caller) : report_failure(&caller);
    variables_used_check(NULL, &caller.mirror.run.spec.plan, &variables, &say_notifier);
    int status = request->detach ? leave(&caller, context, &how, err)
                                 : watch(&caller, context, how, &result, err);
    if (copy)
        run_open(copy, &context->store, caller.mirror.run.id, NULL);
    return status;
}

int near_command(const char *destination, const struct strv *argv, const struct strmap *files,
                 struct buf *output, struct error *err)
{
    AUTO(caller) struct caller caller = {destination};

    signals_catch();
    shape_init(&call_message_shape, &caller.call);
    caller.call.verb = VERB_COMMAND;
    strv_extend(&caller.call.argv, argv);
    if (files &&
        upload_add(&caller.upload, &caller.call, &(struct selection){.extra = files}, err) < 0)
        return -1;
    call(&caller, true);
    *err = caller.error;
    if (!output)
        return caller_report(&caller);
    buf_puts(output, buf_text(&caller.output));
    return caller.status;
}
