#include "git/invoke.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "base/url_parts.h"
#include "git/url.h"

enum {
    LOCAL_TIMEOUT = 30 * 60,
    ONLINE_TIMEOUT = 2 * 60 * 60
};

static const char *const fixed_variables[] = {
    "GIT_TERMINAL_PROMPT=0",
    "GIT_ASKPASS=",
    "GIT_OPTIONAL_LOCKS=0",
    "GIT_LITERAL_PATHSPECS=1",
    "GIT_NO_REPLACE_OBJECTS=1",
    "GIT_DEFAULT_REF_FORMAT=files",
    "LC_ALL=C",
    /* A repository's config can make git fetch a missing object, with a program of its choice. */
    "GIT_ALLOW_PROTOCOL=none",
};

/* Git's other variables tie it to one repository, as inside a hook, or trace the token. */
static bool is_passed_on(const char *variable)
{
    static const char *const wanted[] = {
        "GIT_SSH",        "GIT_SSL_",           "GIT_PROXY_",         "GIT_HTTP_",
        "GIT_EXEC_PATH=", "GIT_CONFIG_GLOBAL=", "GIT_CONFIG_SYSTEM=", "GIT_CONFIG_NOSYSTEM=",
        "GIT_CEILING_",   "GIT_LFS_",
    };

    for (size_t i = 0; i < COUNT_OF(wanted); i++)
        if (text_starts(variable, wanted[i]))
            return true;
    return !text_starts(variable, "GIT_") && !text_starts(variable, "LC_ALL=");
}

void git_begin(struct process *git, const char *folder)
{
    for (char **variable = environ; *variable; variable++)
        if (is_passed_on(*variable))
            strv_push(&git->env, *variable);
    for (size_t i = 0; i < COUNT_OF(fixed_variables); i++)
        strv_push(&git->env, fixed_variables[i]);
    strv_push_all(&git->argv, "git", "-C", folder, NULL);
    git_set(git, "core.hooksPath=/dev/null");
    git_set(git, "core.fsmonitor=");
    git->timeout = LOCAL_TIMEOUT;
    git->interruptible = true;
}

void git_set(struct process *git, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *setting = xvasprintf(format, args);
    va_end(args);
    strv_push(&git->argv, "-c");
    strv_push_owned(&git->argv, setting);
}

/* Git asks a credential helper anew for each host, be it a submodule's or a redirect's. The empty
 * helper first drops the user's own for this server, which would store the token. */
static void offer_token(struct process *git, const struct git_access *access)
{
    AUTO_FREE char *origin = git_url_origin(access->server);

    if (!origin)
        return;
    struct url_parts parts = url_split(origin);
    strv_pushf(&git->env, "SLURM_CI_GIT_LOGIN=username=x-access-token\npassword=%s", access->token);
    git_set(git, "credential.%s.helper=", origin);
    git_set(git, "credential.%s.helper=!printenv SLURM_CI_GIT_LOGIN; :", origin);
    git_set(git, "url.%s/.insteadOf=git@%.*s:", origin, (int)(parts.port - parts.host), parts.host);
}

void git_go_online(struct process *git, const struct git_access *access)
{
    AUTO_FREE char *ssh = git_ask("/", NULL, "config", "core.sshCommand", NULL);

    VEC_EACH (variable, &git->env)
        if (text_starts(*variable, "GIT_ALLOW_PROTOCOL="))
            replace(variable, xstrdup("GIT_ALLOW_PROTOCOL=file:git:http:https:ssh"));
    if (!getenv("GIT_SSH"))
        git_set(git, "core.sshCommand=%s -o BatchMode=yes", text_or(ssh, "ssh"));
    git_set(git, "http.lowSpeedLimit=1");
    git_set(git, "http.lowSpeedTime=120");
    if (access->ca_file && access->server)
        git_set(git, "http.%s.sslCAInfo=%s", access->server, access->ca_file);
    if (access->token && access->server)
        offer_token(git, access);
    git->timeout = ONLINE_TIMEOUT;
}

int git_finish(struct process *git, struct error *err)
{
    if (process_run(git, err) < 0)
        return -1;
    if (git->status == 0)
        return 0;
    AUTO_FREE char *words = text_trim(text_line(buf_text(&git->errors), 1000));
    if (strstr(words, "terminal prompts disabled"))
        return fail(err, "the server wants a login; check the address, and that there is a token "
                         "that may read it");
    if (!*words)
        return fail(err, "git exited with %d", git->status);
    return fail(err, "%s", words + (text_starts(words, "fatal: ") ? strlen("fatal: ") : 0));
}

static char *ask(const char *folder, struct error *err, va_list words)
{
    AUTO(process) struct process git = {0};
    const char *word;

    git_begin(&git, folder);
    while ((word = va_arg(words, const char *)))
        strv_push(&git.argv, word);
    if (git_finish(&git, err) < 0)
        return NULL;
    if (text_ends(buf_text(&git.output), "\n"))
        buf_truncate(&git.output, git.output.length - 1);
    return buf_take(&git.output);
}

char *git_ask(const char *folder, struct error *err, ...)
{
    va_list words;

    va_start(words, err);
    char *answer = ask(folder, err, words);
    va_end(words);
    return answer;
}

int git_do(const char *folder, struct error *err, ...)
{
    va_list words;

    va_start(words, err);
    AUTO_FREE char *answer = ask(folder, err, words);
    va_end(words);
    return answer ? 0 : -1;
}

void git_items(const struct process *git, struct strv *items)
{
    for (size_t at = 0; at < git->output.length; at += strlen(git->output.data + at) + 1)
        strv_push(items, git->output.data + at);
}
