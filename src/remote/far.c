#include "remote/far.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/install.h"
#include "base/process.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/say.h"
#include "launch/dry_run.h"
#include "launch/key.h"
#include "launch/launch.h"
#include "launch/start.h"
#include "remote/far_shell.h"
#include "remote/far_watch.h"
#include "remote/receive.h"
#include "store/key.h"
#include "watch/watch.h"

enum {
    OUTPUT_MAX = 32 * 1024 * 1024
};

/* The call's folders, until a run has taken them. */
struct received {
    char *workspace;
    char *base; /* of a comparison, or NULL */
};

static void received_clear(struct received *received)
{
    char *paths[] = {received->workspace, received->base};

    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        if (paths[i])
            dir_remove(paths[i], NULL);
        free(paths[i]);
    }
}

/* The request's paths start at the workspace. */
static bool receive_all(struct session *session, struct received *received, struct error *err)
{
    const struct sent_folder *folders = session->call.folders.items;
    size_t count = session->call.folders.count;

    if (count < 1 || count > 2) {
        fail(err, "the near side has sent %zu folders", count);
        return false;
    }
    received->workspace = receive_folder(session, &folders[0], err);
    if (!received->workspace ||
        (count == 2 && !(received->base = receive_folder(session, &folders[1], err))))
        return false;
    if (chdir(received->workspace) == 0)
        return true;
    fail_errno(err, "cannot open the workspace");
    return false;
}

static void place(struct run *run, const struct plan *plan)
{
    shape_copy(&plan_shape, &run->spec.plan, plan);
    run->spec.workspace = plan->base_commit ? run_copy_path(run, side_names[SIDE_AFTER])
                                            : run_path(run, RUN_WORKSPACE);
}

static int move_folders(struct run *run, const struct received *received, struct error *err)
{
    AUTO_FREE char *above = path_folder(run->spec.workspace);
    AUTO_FREE char *before = run_copy_path(run, side_names[SIDE_BEFORE]);

    if (dir_make(above, 0700, NULL) < 0 || rename(received->workspace, run->spec.workspace) < 0 ||
        (run->spec.plan.base_commit && received->base && rename(received->base, before) < 0))
        return store_fail_unwritable(&run->store, err);
    return 0;
}

/* Whether an earlier try of this submission has made its run. Sets the slot for the next. */
static bool find_earlier(struct session *session, const char *key, struct run *run, long *slot)
{
    const struct store *store = &session->context.store;
    AUTO(strv) struct strv ids = {0};

    *slot = key_runs(store, key, &ids);
    while (ids.count && key_is_pending(store, ids.items[0]) && !session_is_over(session))
        session_wait(session, 0.1);
    return ids.count && run_open(run, store, ids.items[0], NULL) == 0;
}

/* Returns 1 with the run, or 0 if another try of this submission has come first. */
static int create(struct session *session, const struct received *received, const struct plan *plan,
                  const char *key, long slot, struct run *run, struct error *err)
{
    struct context *context = &session->context;
    struct request *request = &session->call.request;
    int found = request->key ? launch_with_key(run, context, request, plan, err)
                             : run_begin(run, &context->store, err);
    int won = found < 0 ? -1 : key_claim(run, key, slot, err);

    if (found > 0)
        say("taking over run %s, which has the same key and plan", run->id);
    if (found != 0)
        return won;
    if (received->workspace) {
        place(run, plan);
        launch_select(run, request, NULL, &context->site);
    }
    if (won > 0 && ((received->workspace && move_folders(run, received, err) < 0) ||
                    launch_start(run, context, request, &say_notifier, err) < 0))
        won = -1;
    if (won <= 0)
        run_remove(&context->store, run->id, NULL);
    return won;
}

/* An earlier try may still be at work on a connection that it does not know to be lost. Takes its
 * slot from it; returns whether it has made its run before that. */
static bool forestall(struct session *session, const char *key, long slot, struct run *run)
{
    if (run_begin(run, &session->context.store, NULL) < 0)
        return false;
    int won = key_claim(run, key, slot, NULL);
    run_remove(&session->context.store, run->id, NULL);
    return won == 0 && find_earlier(session, key, run, &slot);
}

/* Returns 1 with the run, or 0 after a dry run. */
static int submit(struct session *session, struct run *run, struct error *err)
{
    struct request *request = &session->call.request;
    const struct site *site = &session->context.site;
    AUTO_FREE char *token = text_slug(session->call.token);
    AUTO_FREE char *key = xasprintf("ssh-%.64s", token);
    AUTO(received) struct received received = {0};
    AUTO(plan) struct plan plan = {0};
    long slot;

    if (find_earlier(session, key, run, &slot))
        return 1;
    if (session->call.cancel && forestall(session, key, slot, run))
        return 1;
    if (session->call.cancel || session_is_over(session))
        return fail_as(err, ERROR_STOPPED, "stopped");
    request->reported_elsewhere = true;
    request->snapshot = true;
    shape_init(&plan_shape, &plan);
    if ((session->call.folders.count || !request->rerun) && !receive_all(session, &received, err))
        return -1;
    if (!request->skip_reason && !request->rerun &&
        launch_plan(&plan, request, NULL, site, &say_notifier, err) < 0)
        return fail_kind(err, ERROR_INPUT);
    if (request->dry_run) {
        run_locate_dry(run, &session->context.store);
        place(run, &plan);
        return dry_run(run, request, site, err);
    }
    int made = create(session, &received, &plan, key, slot, run, err);
    if (made != 0 || find_earlier(session, key, run, &slot))
        return made < 0 ? -1 : 1;
    /* The other try has cancelled or failed. If the near side still wants a run, it comes again. */
    session->link.ended = true;
    return fail_as(err, ERROR_STOPPED, "stopped");
}

static bool is_cancelled(void *context)
{
    struct session *session = context;

    session_wait(session, 0);
    return session->call.cancel;
}

static bool is_abandoned(void *session)
{
    return is_cancelled(session) || session_is_over(session);
}

static int follow(struct session *session, struct run *run, struct error *err)
{
    struct call_message *call = &session->call;
    struct run_message message = {run->id, run->spec};
    AUTO(result) struct result result = {0};

    if (watch_check_chosen(run, call->job, err) < 0)
        return fail_kind(err, ERROR_INPUT);
    message_put(&session->link, FRAME_RUN, &run_message_shape, &message);
    session_wait(session, 0);
    bool detaches = call->verb == VERB_SUBMIT && call->request.detach;
    if (detaches && !call->cancel)
        watch_until_submitted(run, &session->context, &(struct stop_check){is_cancelled, session},
                              &result);
    if (detaches && !call->cancel)
        message_put(&session->link, FRAME_RESULT, &result_shape, &result);
    else
        far_watch(session, run);
    return 0;
}

/* Those that write nothing outside the state folder, whatever their options. */
static bool is_allowed(const struct strv *argv)
{
    static const char *const names[] = {"status", "cancel", "check", "doctor"};

    for (size_t i = 0; argv->count && i < COUNT_OF(names); i++)
        if (text_same(argv->items[0], names[i]))
            return true;
    return argv->count > 1 && text_same(argv->items[0], "artifacts") &&
           text_same(argv->items[1], "list");
}

static int run_command(struct session *session, struct error *err)
{
    AUTO(received) struct received received = {0};
    AUTO(process) struct process command = {.max_output = OUTPUT_MAX, .interruptible = true};
    AUTO(strv) struct strv lines = {0};

    if (!is_allowed(&session->call.argv))
        return fail_as(err, ERROR_INPUT, "that command cannot be run over ssh");
    if (session->call.folders.count && !receive_all(session, &received, err))
        return -1;
    /* Its trial job must not stay for nobody. The others are better finished. */
    if (text_same(session->call.argv.items[0], "doctor"))
        command.stop = (struct stop_check){is_abandoned, session};
    strv_push_owned(&command.argv, install_program());
    strv_extend(&command.argv, &session->call.argv);
    if (process_run(&command, err) < 0)
        return -1;
    strv_split(&lines, buf_text(&command.errors), "\n");
    VEC_EACH (line, &lines)
        link_put(&session->link, FRAME_NOTICE, *line, NULL, 0);
    fputs(buf_text(&command.output), stdout);
    return command.status;
}

/* Returns the status for the near side to exit with, or -1. */
static int answer(struct session *session, struct error *err)
{
    struct call_message *call = &session->call;
    AUTO(run) struct run run = {0};
    struct frame frame;

    while (!session_next(session, 1, &frame))
        if (session_is_over(session))
            return fail_as(err, ERROR_STOPPED, "stopped");
    if (message_read(&frame, &call_message_shape, call, err) < 0)
        return -1;
    if (context_load(&session->context, err) < 0)
        return fail_kind(err, ERROR_INPUT);
    if (call->verb == VERB_COMMAND)
        return run_command(session, err);
    if (call->verb == VERB_SHELL)
        return far_shell(session, err);
    if (call->verb == VERB_SUBMIT) {
        int made = submit(session, &run, err);

        return made <= 0 ? made : follow(session, &run, err);
    }
    if (context_open_run(&session->context, text_or(call->run, ""), &run, err) < 0)
        return fail_kind(err, ERROR_INPUT);
    return follow(session, &run, err);
}

static int status_of(const struct error *err)
{
    if (err->kind == ERROR_STOPPED)
        return EXIT_CANCELLED;
    return err->kind == ERROR_OTHER || err->kind == ERROR_LATER ? EXIT_INFRASTRUCTURE : EXIT_USAGE;
}

static void send_notice(void *session, const char *line)
{
    link_put(&((struct session *)session)->link, FRAME_NOTICE, line, NULL, 0);
}

static void send_output(struct session *session)
{
    AUTO(buf) struct buf text = {0};

    fflush(stdout);
    lseek(STDOUT_FILENO, 0, SEEK_SET);
    fd_read(STDOUT_FILENO, OUTPUT_MAX, &text);
    if (text.length)
        link_put(&session->link, FRAME_OUTPUT, "", text.data, text.length);
}

void far_serve(void)
{
    struct session session = {.patience = silence_limit(UNKNOWN)};
    AUTO_CLOSE int in = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
    AUTO_CLOSE int out = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 3);
    AUTO_CLOSE int printed = memfd_create("output", MFD_CLOEXEC);
    struct error err = {0};

    /* What is printed from now on is kept, so that nothing comes between the frames. */
    dup2(printed, STDOUT_FILENO);
    dprintf(out, "\n" GREETING "%d\n", PROTOCOL);
    link_open(&session.link, in, out);
    signals_catch();
    say_divert(&(struct notifier){send_notice, &session});
    session_start_pings(&session);

    int status = answer(&session, &err);
    heartbeat_stop(session.pings);
    struct end_message end = {status < 0 ? status_of(&err) : status, status < 0 ? err.text : NULL};
    /* Without an end, the near side comes again. */
    if (!session_is_over(&session)) {
        send_output(&session);
        message_put(&session.link, FRAME_END, &end_message_shape, &end);
        session_flush(&session);
    }
    say_divert(NULL);
    call_message_clear(&session.call);
    context_clear(&session.context);
    link_clear(&session.link);
}
