#include "remote/far_watch.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/masked_file.h"
#include "base/text.h"
#include "cli/say.h"
#include "engine/engine.h"
#include "engine/lease.h"
#include "report/run_page.h"
#include "store/key.h"
#include "store/logs_url.h"
#include "watch/publisher.h"
#include "watch/run_reporter.h"
#include "watch/watch.h"

/* How long one round may go on sending before the engine has its turn again. */
static const double SENDING_TURN = 0.5;
/* How long a cancel is seen through after the near side has gone. */
static const double CANCEL_PATIENCE = 30;

struct sent_file {
    struct file_message message;
    long offset; /* of what the near side has, which is masked */
    long passed; /* how much of that we have read, and up to where in the file itself */
    off_t source;
    bool announced;
    bool done;
};

struct sender {
    struct session *session;
    struct run *run;
    struct engine *engine;
    VEC(struct sent_file) files;
    size_t first_open; /* all before it are done */
    size_t current;    /* that data goes to, from 1 */
    unsigned version;  /* of the result that was sent last */
    double next_result;
};

static void sender_clear(struct sender *sender)
{
    engine_destroy(sender->engine);
    VEC_EACH (file, &sender->files)
        file_message_clear(&file->message);
    free(sender->files.items);
}

static void add_file(struct sender *sender, const struct file_message *message)
{
    for (size_t i = sender->files.count; i-- > sender->first_open;) {
        if (text_same(sender->files.items[i].message.name, message->name)) {
            sender->files.items[i].message.complete |= message->complete;
            return;
        }
    }
    struct sent_file *file = VEC_PUSH(&sender->files);
    shape_copy(&file_message_shape, &file->message, message);
    VEC_EACH (offset, &sender->session->call.offsets)
        if (text_same(offset->name, message->name) && offset->value > 0 && offset->value < 1e15)
            file->offset = (long)offset->value;
}

static void note_log(void *context, size_t job, const char *step, const char *path, bool open)
{
    struct sender *sender = context;
    const struct run *run = sender->run;

    if (job_has_name(&run->spec.plan.jobs.items[job], sender->session->call.job))
        add_file(sender, &(struct file_message){(char *)path_below(path, run->folder), (long)job,
                                                (char *)step, !open});
}

static void announce(struct sender *sender, struct sent_file *file, bool complete)
{
    struct file_message message = file->message;

    message.complete = complete;
    message_put(&sender->session->link, FRAME_FILE, &file_message_shape, &message);
    sender->current = (size_t)(file - sender->files.items) + 1;
    file->announced = true;
    file->done = complete;
}

/* After a lost connection, a masked log is read from its start to find the place. */
static void send_chunk(struct sender *sender, struct sent_file *file, const char *chunk,
                       long length)
{
    long known = file->offset - file->passed;
    char head[OFFSET_DIGITS + 1];

    file->passed += length;
    if (known >= length)
        return;
    if (sender->current != (size_t)(file - sender->files.items) + 1)
        announce(sender, file, false);
    snprintf(head, sizeof(head), "%016lx", (unsigned long)file->offset);
    link_put(&sender->session->link, FRAME_DATA, head, chunk + known, (size_t)(length - known));
    file->offset = file->passed;
}

/* Returns whether it has sent all that the file has. */
static bool send_file(struct sender *sender, struct sent_file *file, double deadline)
{
    static char chunk[FRAME_CHUNK];
    struct session *session = sender->session;
    AUTO_FREE char *path = path_join(sender->run->folder, file->message.name);
    AUTO_CLOSE int fd = file_open_untrusted(path);
    bool is_log = file->message.job != UNKNOWN;
    struct masked_file masked = {is_log ? &sender->run->spec.masked : NULL, fd, file->source,
                                 .growing = !file->message.complete};
    ssize_t got;

    if (!secrets_any(masked.secrets))
        masked.at = file->passed = file->offset;
    if (!file->announced)
        announce(sender, file, false);
    while ((got = masked_read(&masked, chunk, sizeof(chunk))) > 0) {
        file->source = masked.at;
        send_chunk(sender, file, chunk, got);
        while (link_backlog(&session->link) > FRAME_CHUNK && !session_is_over(session))
            session_wait(session, 0.1);
        if (session_is_over(session) || clock_now() > deadline)
            return false;
    }
    if (file->message.complete)
        announce(sender, file, true);
    return true;
}

/* Returns whether it has caught up with every file. */
static bool send_files(struct sender *sender)
{
    double deadline = clock_now() + SENDING_TURN;

    while (sender->first_open < sender->files.count && sender->files.items[sender->first_open].done)
        sender->first_open++;
    for (size_t i = sender->first_open; i < sender->files.count; i++)
        if (!sender->files.items[i].done && !send_file(sender, &sender->files.items[i], deadline))
            return false;
    return true;
}

/* A finished job's report quotes its log, which must be there first. */
static bool is_log_behind(const struct sender *sender)
{
    for (size_t i = sender->first_open; i < sender->files.count; i++)
        if (sender->files.items[i].message.complete && !sender->files.items[i].done)
            return true;
    return false;
}

static void send_progress(struct sender *sender)
{
    const struct result *result = engine_result(sender->engine);
    struct link *link = &sender->session->link;
    size_t before = link_backlog(link);

    if (sender->version == engine_version(sender->engine) || result->state == STATE_FINISHED ||
        clock_now() < sender->next_result || is_log_behind(sender))
        return;
    message_put(link, FRAME_RESULT, &result_shape, result);
    sender->version = engine_version(sender->engine);
    /* That of a run with many jobs is large, and changes often. */
    sender->next_result = clock_now() + ((double)link_backlog(link) - (double)before) / 200e3;
}

static bool has_ended(const struct sender *sender)
{
    const struct call_message *call = &sender->session->call;
    const struct result *result = engine_result(sender->engine);

    if (call->verb != VERB_LOGS)
        return result->state == STATE_FINISHED;
    return !call->follow || watch_are_chosen_finished(sender->run, result, call->job);
}

static void follow(struct sender *sender)
{
    struct session *session = sender->session;
    double give_up_at = 0;
    double step_at = 0;

    while (!has_ended(sender) && (!session_is_over(session) || clock_now() < give_up_at)) {
        if (session->call.cancel && !give_up_at) {
            engine_cancel(sender->engine, session->call.cancel);
            give_up_at = clock_now() + CANCEL_PATIENCE;
            step_at = 0;
        }
        if (clock_now() >= step_at) {
            double pause = engine_step(sender->engine);

            step_at = clock_now() + (has_ended(sender) ? 0 : fmin(pause, 1));
        }
        send_progress(sender);
        bool caught_up = session_is_over(session) || send_files(sender);
        send_progress(sender);
        session_wait(session, caught_up ? fmax(step_at - clock_now() + 0.001, 0) : 0);
    }
}

static void finish(struct sender *sender)
{
    struct session *session = sender->session;
    const struct result *result = engine_result(sender->engine);

    if (session->call.verb != VERB_LOGS && result->archive) {
        add_file(sender, &(struct file_message){RUN_PAGE, UNKNOWN, NULL, true});
        add_file(sender, &(struct file_message){RUN_ARCHIVE, UNKNOWN, NULL, true});
    }
    while (!session_is_over(session) && !send_files(sender))
        continue;
    if (session->call.verb == VERB_LOGS) {
        watch_point_to_carried_logs(sender->run, result, session->call.job);
        return;
    }
    message_put(&session->link, FRAME_RESULT, &result_shape, result);
    while (!session_is_over(session) && !session->collected)
        session_wait(session, 1);
    if (session->collected)
        key_collect(sender->run);
}

static bool is_gone(void *session)
{
    session_wait(session, 0);
    return session_is_over(session);
}

static void send_logs_url(struct session *session, const struct run *run)
{
    publisher_wait(run, &session->context.site, &(struct stop_check){is_gone, session});
    AUTO_FREE char *url = logs_url_get(run);

    if (url)
        link_put(&session->link, FRAME_LOGS_URL, url, NULL, 0);
}

static void deactivate_if_done(const struct run *run)
{
    if (!run_report_is_pending(run))
        run_deactivate(run);
}

void far_watch(struct session *session, struct run *run)
{
    AUTO(sender) struct sender sender = {session, run};
    struct engine_hooks hooks = {say_notifier, note_log, run_page_write, &sender};
    struct lease *lease = session->call.verb == VERB_LOGS ? NULL : lease_hold(run);

    session->patience = silence_limit(run->spec.lease);
    sender.engine = engine_create(run, &session->context.site, &session->context.cluster, &hooks);
    follow(&sender);
    lease_release(lease);
    publisher_begin(run, &session->context.site);
    deactivate_if_done(run);
    if (has_ended(&sender))
        finish(&sender);
    if (session->collected && run->spec.publishes_logs) {
        send_logs_url(session, run);
        deactivate_if_done(run);
    }
}
