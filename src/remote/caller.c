/* The run goes on while nobody is connected, so taking a lost connection up is just calling again,
 * on whichever login node answers. The call then says how much of each file has come. Until the run
 * is known, its token keeps the far side from making a second one. */
#include "remote/caller.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/say.h"
#include "remote/connect.h"

enum {
    FIRST_TRIES = 5,
    FIRST_SECONDS = 30,
    LOST_SECONDS = 300,  /* or the run's lease, if that is longer */
    CANCEL_SECONDS = 8,  /* the runner allows ten */
    STEADY_SECONDS = 10, /* after which a connection has proved itself */
    RETRY_PAUSE_MAX = 10,
};

static void end(struct caller *caller, int status)
{
    caller->ended = true;
    caller->status = status;
}

static void end_with_error(struct caller *caller, const struct error *err)
{
    caller->error = *err;
    end(caller, connect_exit_code(err));
}

static long lease_of(const struct caller *caller)
{
    return caller->mirror.run.id ? caller->mirror.run.spec.lease : UNKNOWN;
}

static bool may_try_again(const struct caller *caller)
{
    double lost = clock_now() - caller->progress_at;

    if (!caller->has_logged_in)
        return caller->failures < FIRST_TRIES && lost < FIRST_SECONDS;
    return lost < fmax(LOST_SECONDS, (double)lease_of(caller));
}

/* The pauses grow, so that no site takes us for an attack. */
static void note_failure(struct caller *caller, const struct error *err)
{
    caller->failures++;
    ssh_clear(&caller->ssh);
    caller->retry_at =
        clock_now() + fmin(0.1 * (pow(2, caller->failures - 1) - 1), RETRY_PAUSE_MAX);
    if (err->kind != ERROR_LATER || !may_try_again(caller))
        end_with_error(caller, err);
    else if (caller->failures == 3 && caller->has_logged_in)
        say("%s; still trying", err->text);
}

static double cancel_deadline(const struct caller *caller)
{
    return caller->cancelled_at ? fmax(caller->cancelled_at, caller->progress_at) + CANCEL_SECONDS
                                : INFINITY;
}

static void call_again(struct caller *caller)
{
    struct call_message *call = &caller->call;
    double deadline = cancel_deadline(caller);
    struct error err;
    int status = connect_to_server(&caller->ssh, caller->destination, deadline, &err);

    /* However long an install has taken, one that is cut is a lost connection like any other. */
    if (caller->ssh.greeted && !caller->has_logged_in) {
        caller->has_logged_in = true;
        caller->progress_at = clock_now();
    }
    if (status < 0) {
        /* Our caller has a request to stop to look at. */
        if (err.kind == ERROR_STOPPED)
            ssh_clear(&caller->ssh);
        else
            note_failure(caller, &err);
        return;
    }
    caller->has_connected = true;
    caller->connected_at = clock_now();
    if (caller->mirror.run.id)
        replace(&call->run, xstrdup(caller->mirror.run.id));
    if (caller->mirror.run.id && call->verb == VERB_SUBMIT && !call->request.detach)
        call->verb = VERB_WATCH;
    mirror_offsets(&caller->mirror, call);
    upload_restart(&caller->upload);
    buf_truncate(&caller->output, 0);
    message_put(&caller->ssh.link, FRAME_CALL, &call_message_shape, call);
}

static int take_end(struct caller *caller, const struct frame *frame, struct error *err)
{
    AUTO(end_message) struct end_message message = {0};

    if (message_read(frame, &end_message_shape, &message, err) < 0)
        return -1;
    if (message.status < 0 || message.status > 255)
        return fail(err, "the far side has sent no exit status");
    if (message.error && message.status != EXIT_CANCELLED)
        fail(&caller->error, "on %s: %s", caller->destination, message.error);
    end(caller, (int)message.status);
    return 0;
}

static void take_notice(const struct frame *frame)
{
    AUTO_FREE char *text = text_trim(xstrndup(frame->bytes, frame->length));
    const char *prefix = "slurm-ci: ";

    say("%s", text + (text_starts(text, prefix) ? strlen(prefix) : 0));
}

static int take_frame(struct caller *caller, const struct frame *frame, struct error *err)
{
    if (frame->type == FRAME_DATA || frame->type == FRAME_WANT) {
        caller->progress_at = clock_now();
        caller->failures = 0;
    }
    if (frame->type == FRAME_PING)
        return 0;
    if (frame->type == FRAME_END)
        return take_end(caller, frame, err);
    if (frame->type == FRAME_WANT)
        return upload_want(&caller->upload, frame, err);
    if (frame->type == FRAME_NOTICE) {
        take_notice(frame);
    } else if (frame->type == FRAME_OUTPUT) {
        buf_truncate(&caller->output, 0);
        buf_add(&caller->output, frame->bytes, frame->length);
    } else if (mirror_take(&caller->mirror, frame, err) < 0) {
        return -1;
    }
    if (frame->type == FRAME_RESULT && caller->mirror.result.state == STATE_FINISHED &&
        caller->call.verb != VERB_LOGS) {
        link_put(&caller->ssh.link, FRAME_COLLECTED, "", NULL, 0);
        ssh_exchange(&caller->ssh, 0);
        end(caller, (int)caller->mirror.result.exit_code);
    }
    return 0;
}

static int exchange(struct caller *caller, struct error *err)
{
    struct link *link = &caller->ssh.link;
    struct frame frame;

    if (clock_now() - caller->pinged_at >= 1) {
        link_put(link, FRAME_PING, "", NULL, 0);
        caller->pinged_at = clock_now();
    }
    if (upload_send(&caller->upload, link, err) < 0)
        return -1;
    ssh_exchange(&caller->ssh, 0.25);
    /* Only just after a look: we may have been busy ourselves. */
    double silence = clock_now() - link->heard_at;
    while (!caller->ended && link_take(link, &frame))
        if (take_frame(caller, &frame, err) < 0)
            return -1;
    if (link->oversized)
        return fail(err, "the far side has sent a message of more than %d MiB", FRAME_MAX >> 20);
    if (link->heard_at - caller->connected_at > STEADY_SECONDS && !caller->cancelled_at) {
        caller->progress_at = clock_now();
        caller->failures = 0;
    }
    if (caller->ended)
        return 0;
    if (link->ended)
        return fail_as(err, ERROR_LATER, "the connection to %s was lost", caller->destination);
    if (silence > silence_limit(lease_of(caller)))
        return fail_as(err, ERROR_LATER, "slurm-ci on %s has stopped answering",
                       caller->destination);
    return 0;
}

void caller_step(struct caller *caller)
{
    struct error err;

    if (!caller->progress_at)
        caller->progress_at = clock_now();
    if (caller->ended)
        return;
    if (clock_now() > cancel_deadline(caller)) {
        fail_as(&err, ERROR_STOPPED, "%s has not confirmed the cancel", caller->destination);
        end_with_error(caller, &err);
    } else if (caller->ssh.pid) {
        if (exchange(caller, &err) < 0)
            note_failure(caller, &err);
    } else if (clock_now() >= caller->retry_at) {
        call_again(caller);
    } else {
        clock_sleep(fmin(caller->retry_at - clock_now(), 0.25));
    }
}

/* The result is in, so this is worth no second login. */
void caller_await_logs_url(struct caller *caller)
{
    const struct run *run = &caller->mirror.run;
    struct error err;

    if (!run->spec.publishes_logs || !caller->ssh.pid)
        return;
    for (caller->ended = false; !caller->ended && !signals_count();) {
        if (exchange(caller, &err) == 0)
            continue;
        say("%s; 'slurm-ci wait %s --ssh %s' gets the link to the published logs", err.text,
            run->id, caller->destination);
        break;
    }
    end(caller, (int)caller->mirror.result.exit_code);
}

void caller_cancel(struct caller *caller, const char *reason)
{
    if (caller->cancelled_at)
        return;
    caller->cancelled_at = clock_now();
    caller->retry_at = 0;
    caller->failures = 0;
    replace(&caller->call.cancel, xstrdup(reason));
    upload_restart(&caller->upload);
    if (caller->ssh.pid)
        link_put(&caller->ssh.link, FRAME_CANCEL, reason, NULL, 0);
    if (!caller->has_connected && caller->call.verb == VERB_SUBMIT)
        end(caller, EXIT_CANCELLED);
}

int caller_report(struct caller *caller)
{
    for (char *rest = caller->output.data; rest && *rest;) {
        const char *line = strsep(&rest, "\n");
        AUTO_FREE char *safe = text_inert(line, FRAME_MAX);

        printf("%s%s\n", text_starts(safe + strspn(safe, " "), "::") ? "\x27" : "", safe);
    }
    if (*caller->error.text)
        say("%s", caller->error.text);
    return caller->status;
}

void caller_clear(struct caller *caller)
{
    /* Only --key needs the far side to hear that the result has come. */
    ssh_stop(&caller->ssh, caller->call.request.key || !caller->mirror.request ? 2 : 0);
    ssh_clear(&caller->ssh);
    call_message_clear(&caller->call);
    upload_queue_clear(&caller->upload);
    mirror_clear(&caller->mirror);
    buf_clear(&caller->output);
}
