#include "remote/connect.h"

#include <string.h>

#include "base/clock.h"
#include "base/signals.h"
#include "base/text.h"
#include "config.h"
#include "remote/messages.h"

enum {
    BANNER_MAX = 1024 * 1024
};

/* One line with no "!", which tcsh reads as sh does. A forced command runs in its place. */
static const char start_command[] = "sh -c 'command -v slurm-ci >/dev/null && exec slurm-ci serve; "
                                    "exec bash -lc \"exec slurm-ci serve <&3\" 3<&0 </dev/null'";

/* Start-up files may print anything before it. Returns the protocol, or UNKNOWN so far. */
static long find_greeting(struct link *link)
{
    static const char mark[] = "\n" GREETING;
    const char *text = buf_text(&link->inbox);
    const char *start = memmem(text, link->inbox.length, mark, strlen(mark));
    const char *end = start ? strchr(start + 1, '\n') : NULL;

    if (!end)
        return UNKNOWN;
    link->taken = (size_t)(end + 1 - text);
    return strtol(start + strlen(mark), NULL, 10);
}

int connect_to_server(struct ssh *ssh, const char *destination, double deadline, struct error *err)
{
    int signals = signals_count();
    long protocol;

    if (ssh_start(ssh, destination, start_command, err) < 0)
        return -1;
    while ((protocol = find_greeting(&ssh->link)) == UNKNOWN && !ssh->link.ended) {
        if (signals_count() != signals || clock_now() > deadline)
            return fail_as(err, ERROR_STOPPED, "stopped while connecting to %s", destination);
        if (ssh->link.inbox.length > BANNER_MAX)
            return fail_as(err, ERROR_SETUP, "%s prints without end at login", destination);
        ssh_exchange(ssh, 0.2);
    }
    if (protocol == PROTOCOL)
        return 0;
    if (protocol != UNKNOWN)
        return fail_as(err, ERROR_SETUP,
                       "the slurm-ci on %s speaks protocol %ld, and this one %d; install %s on "
                       "both sides",
                       destination, protocol, PROTOCOL, PACKAGE_STRING);
    ssh_stop(ssh, 5);
    ssh_explain(ssh, destination, err);
    if (err->kind == ERROR_MISSING)
        fail_as(err, ERROR_SETUP, "%s; install %s there", err->text, PACKAGE_STRING);
    return -1;
}
