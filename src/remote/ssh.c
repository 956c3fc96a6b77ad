#include "remote/ssh.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/process.h"
#include "base/text.h"

enum {
    ERRORS_KEPT = 8192,
    SSH_FAILED = 255 /* its own status, unlike the command's */
};

static void make_arguments(struct strv *argv, const char *destination, const char *command)
{
    static const char *const options[] = {
        "StrictHostKeyChecking=yes", "ServerAliveInterval=5",   "ServerAliveCountMax=4",
        "ConnectTimeout=20",         "ClearAllForwardings=yes", "RemoteCommand=none",
    };

    strv_push_all(argv, "/bin/sh", "-c", NULL);
    strv_pushf(argv, "exec %s \"$@\"", text_or(getenv("SLURM_CI_SSH_COMMAND"), "ssh"));
    strv_push_all(argv, "ssh", "-T", NULL);
    for (size_t i = 0; i < COUNT_OF(options); i++)
        strv_push_all(argv, "-o", options[i], NULL);
    /* With a terminal it may ask for a passphrase or a second factor. */
    if (!isatty(STDERR_FILENO))
        strv_push_all(argv, "-o", "BatchMode=yes", NULL);
    strv_push_all(argv, "--", destination, command, NULL);
}

/* A user's SendEnv must not be able to take GitHub's tokens across. */
static void make_environment(struct strv *env)
{
    static const char *const withheld[] = {"GITHUB_TOKEN=", "GH_", "ACTIONS_", "INPUT_"};

    for (char **entry = environ; *entry; entry++) {
        bool passes = true;

        for (size_t i = 0; i < COUNT_OF(withheld); i++)
            passes &= !text_starts(*entry, withheld[i]);
        if (passes)
            strv_push(env, *entry);
    }
    strv_push(env, "LC_MESSAGES=C");
}

/* It stays in our process group, where it can use the terminal. So Ctrl-C reaches it too, and it
 * must live on to carry the cancel. */
static void become_ssh(const struct strv *argv, const struct strv *env, const int streams[3])
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGINT, SIG_IGN);
    signal(SIGTERM, SIG_IGN);
    signal(SIGHUP, SIG_IGN);
    if (dup2(streams[0], 0) >= 0 && dup2(streams[1], 1) >= 0 && dup2(streams[2], 2) >= 0)
        execve(argv->items[0], argv->items, env->items);
    _exit(SSH_FAILED);
}

int ssh_start(struct ssh *ssh, const char *destination, const char *command, struct error *err)
{
    AUTO(strv) struct strv argv = {0};
    AUTO(strv) struct strv env = {0};
    AUTO_FREE char *program = process_find("ssh");
    int input[2], output[2], errors[2];

    ssh_clear(ssh);
    if (!program && !getenv("SLURM_CI_SSH_COMMAND"))
        return fail_as(err, ERROR_SETUP, "cannot find 'ssh'; install OpenSSH's client");
    make_arguments(&argv, destination, command);
    make_environment(&env);
    if (pipe2(input, O_CLOEXEC) < 0 || pipe2(output, O_CLOEXEC) < 0 ||
        pipe2(errors, O_CLOEXEC) < 0 || (ssh->pid = fork()) < 0) {
        ssh->pid = 0;
        return fail_errno(err, "cannot start ssh");
    }
    if (ssh->pid == 0)
        become_ssh(&argv, &env, (int[]){input[0], output[1], errors[1]});
    close(input[0]);
    close(output[1]);
    close(errors[1]);
    link_open(&ssh->link, output[0], input[1]);
    ssh->errors_fd = errors[0];
    fcntl(ssh->errors_fd, F_SETFL, O_NONBLOCK);
    return 0;
}

static void read_errors(struct ssh *ssh)
{
    char chunk[ERRORS_KEPT];
    ssize_t got;

    for (int rounds = 0; rounds < 16 && (got = read(ssh->errors_fd, chunk, sizeof(chunk))) > 0;
         rounds++) {
        if (ssh->errors.length > ERRORS_KEPT)
            buf_truncate(&ssh->errors, 0);
        buf_add(&ssh->errors, chunk, (size_t)got);
    }
}

void ssh_exchange(struct ssh *ssh, double seconds)
{
    link_exchange(&ssh->link, seconds);
    read_errors(ssh);
}

void ssh_stop(struct ssh *ssh, double seconds)
{
    double deadline = clock_now() + seconds;
    int status = 0;
    pid_t ended;

    if (!ssh->pid)
        return;
    while (link_backlog(&ssh->link) && clock_now() < deadline)
        ssh_exchange(ssh, 0.01);
    close(ssh->link.out);
    while ((ended = waitpid(ssh->pid, &status, WNOHANG)) == 0 && clock_now() < deadline)
        clock_sleep(0.005);
    if (ended == 0) {
        kill(ssh->pid, SIGKILL);
        TEMP_FAILURE_RETRY(waitpid(ssh->pid, NULL, 0));
    }
    ssh->status = ended == 0 ? -1 : process_status(status);
    read_errors(ssh);
    close(ssh->link.in);
    close(ssh->errors_fd);
    ssh->pid = 0;
}

char *ssh_last_error(const struct ssh *ssh)
{
    AUTO(strv) struct strv lines = {0};

    strv_split(&lines, buf_text(&ssh->errors), "\r\n");
    return text_line(lines.count ? lines.items[lines.count - 1] : "it said nothing", 400);
}

int ssh_explain(const struct ssh *ssh, const char *destination, struct error *err)
{
    static const char *const known[][2] = {
        {"IDENTIFICATION HAS CHANGED", "its host key is not the one that is known; ask the admins "
                                       "for the right one before you replace it"},
        {"Host key verification failed",
         "its host key is not known; check what 'ssh-keyscan HOST' prints against the site's "
         "documentation, and add it to ~/.ssh/known_hosts or the action's ssh-known-hosts"},
        {"Permission denied (",
         "the key was refused; add its public half to ~/.ssh/authorized_keys "
         "there, and check the user's name"},
        {"Too many authentication failures", "the keys were refused; name one with IdentityFile"},
        {"Bad configuration option", "correct ssh's configuration"},
        {"hostname contains invalid", "correct the destination"},
    };
    const char *said = buf_text(&ssh->errors);
    AUTO_FREE char *line = ssh_last_error(ssh);

    if (ssh->status >= 0 && ssh->status <= 127)
        return fail_as(err, ERROR_MISSING, "%s did not start slurm-ci: %s", destination, line);
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strstr(said, known[i][0]))
            return fail_as(err, ERROR_SETUP, "cannot log in to %s: %s (ssh: %s)", destination,
                           known[i][1], line);
    return fail_as(err, ERROR_LATER,
                   "cannot reach %s (%s); check its name, and whether it is up and lets this "
                   "address in",
                   destination, line);
}

void ssh_clear(struct ssh *ssh)
{
    ssh_stop(ssh, 0);
    link_clear(&ssh->link);
    buf_clear(&ssh->errors);
    *ssh = (struct ssh){0};
}
