#include "remote/near_shell.h"

#include <fcntl.h>
#include <math.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/signals.h"
#include "cli/say.h"
#include "remote/connect.h"
#include "remote/tunnel.h"

enum {
    CANCEL_SECONDS = 8
};

struct shell_call {
    struct ssh ssh;
    struct tunnel tunnel;
    bool has_terminal;
    struct termios modes; /* as they were */
    struct winsize window;
    double cancelled_at;
    struct end_message end; /* its status is UNKNOWN until it has come */
};

static void shell_call_clear(struct shell_call *call)
{
    tunnel_clear(&call->tunnel);
    ssh_stop(&call->ssh, call->end.status == UNKNOWN ? 0 : 2);
    ssh_clear(&call->ssh);
    end_message_clear(&call->end);
}

/* The far side has none of our variables. */
static int make_call(struct call_message *message, const struct shell_request *request,
                     struct error *err)
{
    AUTO(strmap) struct strmap variables = {0};

    shape_init(&call_message_shape, message);
    message->verb = VERB_SHELL;
    shape_copy(&shell_request_shape, &message->shell, request);
    strv_clear(&message->shell.env);
    if (request_variables(&(struct request){.env = request->env}, &variables, err) < 0)
        return -1;
    VEC_EACH (variable, &variables)
        strv_pushf(&message->shell.env, "%s=%s", variable->key, variable->value);
    return 0;
}

/* From now on the far side's terminal does all the editing, and reads Ctrl-C. */
static void take_terminal(struct shell_call *call)
{
    call->has_terminal = tcgetattr(STDIN_FILENO, &call->modes) == 0;
    struct termios raw = call->modes;

    cfmakeraw(&raw);
    if (call->has_terminal)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &raw);
}

static void send_window(struct shell_call *call)
{
    struct winsize now;

    if (!call->has_terminal || ioctl(STDIN_FILENO, TIOCGWINSZ, &now) < 0 ||
        (now.ws_row == call->window.ws_row && now.ws_col == call->window.ws_col))
        return;
    AUTO_FREE char *size = xasprintf("%u %u", now.ws_row, now.ws_col);
    link_put(&call->ssh.link, FRAME_WINDOW, size, NULL, 0);
    call->window = now;
}

static bool is_unwanted(const struct shell_call *call)
{
    const struct tunnel_stream *streams = call->tunnel.streams;

    return signals_count() || streams[STDOUT_FILENO].failed ||
           (call->has_terminal && streams[STDIN_FILENO].fd < 0);
}

static bool is_done(const struct shell_call *call)
{
    const struct link *link = &call->ssh.link;
    bool ended = call->end.status != UNKNOWN || link->ended ||
                 clock_now() - link->heard_at > silence_limit(UNKNOWN);

    if (call->cancelled_at)
        return ended || clock_now() - call->cancelled_at > CANCEL_SECONDS;
    return ended && tunnel_is_drained(&call->tunnel);
}

static void relay(struct shell_call *call)
{
    struct frame frame;

    do {
        if (!call->cancelled_at && is_unwanted(call)) {
            link_put(&call->ssh.link, FRAME_CANCEL, "", NULL, 0);
            call->cancelled_at = clock_now();
        }
        send_window(call);
        tunnel_move(&call->tunnel, 0.1);
        ssh_exchange(&call->ssh, 0);
        while (tunnel_next(&call->tunnel, &frame))
            if (frame.type == FRAME_END)
                message_read(&frame, &end_message_shape, &call->end, NULL);
    } while (!is_done(call));
}

static int conclude(const struct shell_call *call, const char *destination)
{
    if (call->cancelled_at)
        return EXIT_CANCELLED;
    if (call->end.error)
        say("on %s: %s", destination, call->end.error);
    if (call->end.status >= 0 && call->end.status <= 255)
        return (int)call->end.status;
    say("the connection to %s was lost, which ends the shell and frees its allocation",
        destination);
    return EXIT_INFRASTRUCTURE;
}

int near_shell(const char *destination, const struct shell_request *request, struct error *err)
{
    AUTO(shell_call) struct shell_call call = {.end.status = UNKNOWN};
    AUTO(call_message) struct call_message message = {0};
    int streams[TUNNEL_STREAMS];

    signals_catch();
    if (make_call(&message, request, err) < 0)
        return -1;
    if (connect_to_server(&call.ssh, destination, INFINITY, err) < 0) {
        say("%s", err->text);
        return connect_exit_code(err);
    }
    message_put(&call.ssh.link, FRAME_CALL, &call_message_shape, &message);
    for (int i = 0; i < TUNNEL_STREAMS; i++)
        streams[i] = fcntl(i, F_DUPFD_CLOEXEC, TUNNEL_STREAMS);
    tunnel_open(&call.tunnel, &call.ssh.link, streams, true);
    if (request->terminal)
        take_terminal(&call);
    relay(&call);
    if (call.has_terminal)
        tcsetattr(STDIN_FILENO, TCSADRAIN, &call.modes);
    return conclude(&call, destination);
}
