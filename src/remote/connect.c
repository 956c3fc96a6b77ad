#include "remote/connect.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/signals.h"
#include "base/text.h"
#include "cli/say.h"
#include "config.h"
#include "remote/far_copy.h"
#include "remote/messages.h"

enum {
    BANNER_MAX = 1024 * 1024,
    /* Seconds without traffic. At a terminal, ssh may be asking for a second factor. */
    SILENCE_MAX = 120,
    SILENCE_MAX_AT_TERMINAL = 600,
};

/* Each command is one line with no "!", which tcsh reads as sh does. A forced command runs in its
 * place. Our own copy comes first, since it is there only if the one on PATH did not fit. */
#define START_COMMAND                                                                              \
    "sh -c 'p=$HOME/%s/bin/slurm-ci; test -x \"$p\" && exec \"$p\" serve; "                        \
    "command -v slurm-ci >/dev/null && exec slurm-ci serve; "                                      \
    "exec bash -lc \"exec slurm-ci serve <&3\" 3<&0 </dev/null'"
/* A shell greets too, so that one wait tells it from a forced `serve`. */
#define SHELL_GREETING "none, on "
#define SHELL_COMMAND "sh -c 'echo; echo " GREETING SHELL_GREETING "`uname -sm`; exec bash -s'"

struct connection {
    struct ssh *ssh;
    const char *destination;
    double deadline;
    int signals;
};

static int exchange(const struct connection *to, struct error *err)
{
    if (signals_count() != to->signals || clock_now() > to->deadline)
        return fail_as(err, ERROR_STOPPED, "stopped while connecting to %s", to->destination);
    if (to->ssh->link.inbox.length > BANNER_MAX)
        return fail_as(err, ERROR_SETUP, "%s prints without end at login", to->destination);
    ssh_exchange(to->ssh, 0.2);
    double silence = clock_now() - fmax(to->ssh->link.heard_at, to->ssh->link.sent_at);
    if (silence > (isatty(STDERR_FILENO) ? SILENCE_MAX_AT_TERMINAL : SILENCE_MAX))
        return fail_as(err, ERROR_LATER,
                       "the login to %s hangs; check your start-up files and file systems there",
                       to->destination);
    return 0;
}

/* Start-up files may print anything before it. Returns the rest of its line, or NULL so far. */
static char *find_greeting(struct link *link)
{
    static const char mark[] = "\n" GREETING;
    const char *text = buf_text(&link->inbox);
    const char *start = memmem(text, link->inbox.length, mark, strlen(mark));
    const char *end = start ? strchr(start + 1, '\n') : NULL;

    if (!end)
        return NULL;
    link->taken = (size_t)(end + 1 - text);
    start += strlen(mark);
    AUTO_FREE char *rest = xstrndup(start, (size_t)(end - start));
    return text_line(rest, 100);
}

static char *await_greeting(const struct connection *to, const char *command, struct error *err)
{
    bool greeted = to->ssh->greeted;
    char *greeting;

    if (ssh_start(to->ssh, to->destination, command, err) < 0)
        return NULL;
    to->ssh->greeted = greeted;
    while (!(greeting = find_greeting(&to->ssh->link)) && !to->ssh->link.ended)
        if (exchange(to, err) < 0)
            return NULL;
    to->ssh->greeted |= greeting != NULL;
    if (!greeting) {
        ssh_stop(to->ssh, 5);
        ssh_explain(to->ssh, to->destination, err);
    }
    return greeting;
}

/* Fails with ERROR_MISSING where the login works and no slurm-ci that fits answers. */
static int start_server(const struct connection *to, struct error *err)
{
    AUTO_FREE char *folder = far_copy_folder();
    AUTO_FREE char *command = xasprintf(START_COMMAND, folder);
    AUTO_FREE char *greeting = await_greeting(to, command, err);

    if (!greeting)
        return -1;
    long protocol = strtol(greeting, NULL, 10);
    if (protocol == PROTOCOL)
        return 0;
    return fail_as(err, ERROR_MISSING, "the slurm-ci on %s speaks protocol %ld, and this one %d",
                   to->destination, protocol, PROTOCOL);
}

static int send_copy(const struct connection *to, const char *system, struct error *err)
{
    struct ssh *ssh = to->ssh;

    if (far_copy_script(&ssh->link.outbox, system, err) < 0) {
        fail_context(err, "cannot install slurm-ci on %s", to->destination);
        return far_copy_advise(err);
    }
    say("installing %s under ~/.local/opt on %s", PACKAGE_STRING, to->destination);
    while (!ssh->link.ended)
        if (exchange(to, err) < 0)
            return -1;
    ssh_stop(ssh, 5);
    if (ssh->status == 0)
        return 0;
    if (ssh_explain(ssh, to->destination, err) < 0 && err->kind != ERROR_MISSING)
        return -1;
    AUTO_FREE char *said = ssh_last_error(ssh);
    return fail_as(err, ERROR_SETUP,
                   "cannot install slurm-ci on %s (%s); ~/.local/opt there needs 100 MB within the "
                   "quota, and the host glibc 2.28",
                   to->destination, said);
}

/* `err` says what is wrong with the slurm-ci there, and goes on saying so if we get no shell. */
static int install_copy(const struct connection *to, struct error *err)
{
    struct error problem;

    if (!far_copy_is_possible())
        return far_copy_advise(err);
    AUTO_FREE char *greeting = await_greeting(to, SHELL_COMMAND, &problem);
    if (!greeting && problem.kind != ERROR_MISSING)
        return fail_from(err, &problem);
    if (!greeting || !text_starts(greeting, SHELL_GREETING))
        return far_copy_advise(err);
    return send_copy(to, greeting + strlen(SHELL_GREETING), err);
}

int connect_to_server(struct ssh *ssh, const char *destination, double deadline, struct error *err)
{
    struct connection to = {ssh, destination, deadline, signals_count()};

    if (start_server(&to, err) == 0)
        return 0;
    if (err->kind != ERROR_MISSING || install_copy(&to, err) < 0)
        return -1;
    if (start_server(&to, err) == 0)
        return 0;
    if (err->kind != ERROR_MISSING)
        return -1;
    AUTO_FREE char *problem = xstrdup(err->text);
    AUTO_FREE char *folder = far_copy_folder();
    return fail_as(err, ERROR_SETUP, "%s; remove ~/%s there, and try again", problem, folder);
}

int connect_exit_code(const struct error *err)
{
    if (err->kind == ERROR_STOPPED)
        return EXIT_CANCELLED;
    return err->kind == ERROR_SETUP || err->kind == ERROR_INPUT ? EXIT_USAGE : EXIT_INFRASTRUCTURE;
}
