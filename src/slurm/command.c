#include "slurm/command.h"

#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/text.h"

enum {
    /* Slurm itself gives up on a controller after 10 to 20 s. */
    DEFAULT_TIMEOUT = 60,
    WORDS_MAX = 1200
};

bool slurm_command_inherits(const char *name)
{
    static const char *const names[] = {
        "PATH",
        "HOME",
        "USER",
        "LOGNAME",
        "SHELL",
        "LANG",
        "TZ",
        "LD_LIBRARY_PATH",
        "MODULEPATH",
        "SLURM_CONF",
        "SLURM_CONF_SERVER",
    };

    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (text_same(name, names[i]))
            return true;
    return text_starts(name, "LC_") && text_is_identifier(name);
}

void slurm_command_environment(struct strmap *env)
{
    for (char **entry = environ; *entry; entry++) {
        const char *equals = strchrnul(*entry, '=');
        AUTO_FREE char *name = xstrndup(*entry, (size_t)(equals - *entry));

        if (!*equals || !slurm_command_inherits(name))
            continue;
        /* sbatch runs in another folder. */
        AUTO_FREE char *value =
            text_same(name, "SLURM_CONF") ? path_absolute(equals + 1) : xstrdup(equals + 1);
        strmap_set(env, name, value);
    }
    /* Never empty, which process_run() would take for "all of ours". */
    if (!strmap_get(env, "PATH"))
        strmap_set(env, "PATH", "/usr/bin:/bin");
}

int slurm_command_check_configuration(struct error *err)
{
    const char *path = getenv("SLURM_CONF");

    if (!path || access(path, R_OK) == 0)
        return 0;
    return fail_errno(
        err, "set SLURM_CONF to the cluster's slurm.conf, or unset it: cannot read '%s'", path);
}

char *slurm_command_user(void)
{
    const struct passwd *user = getpwuid(getuid());

    return user ? xasprintf("users=%s", user->pw_name) : xasprintf("users=%u", getuid());
}

int slurm_command_run(struct process *process, double timeout, struct error *err)
{
    AUTO(strmap) struct strmap env = {0};

    if (slurm_command_check_configuration(err) < 0)
        return -1;
    slurm_command_environment(&env);
    strmap_set(&env, "LC_ALL", "C");
    strmap_set(&env, "SLURM_TIME_FORMAT", "%s");
    VEC_EACH (pair, &env)
        strv_pushf(&process->env, "%s=%s", pair->key, pair->value);
    process->timeout = timeout > 0 ? timeout : DEFAULT_TIMEOUT;
    process->interruptible = true;
    return process_run(process, err);
}

int slurm_command_check(struct process *process, double timeout, struct error *err)
{
    if (slurm_command_run(process, timeout, err) < 0)
        return -1;
    return process->status == 0 ? 0 : slurm_command_fail(process, err);
}

/* The last lines, since a banner comes before the complaint. */
static char *last_words(const char *text, const char *name)
{
    AUTO_FREE char *prefix = xasprintf("%s: error: ", name);
    AUTO(strv) struct strv lines = {0};
    char *words = xstrdup("");

    strv_split(&lines, text, "\n");
    for (size_t i = lines.count; i-- > 0;) {
        const char *line = text_trim(lines.items[i]);
        AUTO_FREE char *safe =
            text_line(line + (text_starts(line, prefix) ? strlen(prefix) : 0), WORDS_MAX);

        if (strlen(words) + strlen(safe) > WORDS_MAX)
            break;
        if (*safe)
            replace(&words, xasprintf("%s%s%s", safe, *words ? "; " : "", words));
    }
    return words;
}

int slurm_command_fail(const struct process *process, struct error *err)
{
    const char *name = basename(process->argv.items[0]);
    const char *said = text_or(buf_text(&process->errors), buf_text(&process->output));
    AUTO_FREE char *words = last_words(said, name);

    if (strstr(said, "Could not establish a configuration source"))
        return fail(err, "Slurm is installed on this host but has no configuration: use a login "
                         "node, set SLURM_CONF, or try 'slurm-ci sandbox -- slurm-ci ...'");
    if (!*words)
        return fail(err, "%s exited with %d and said nothing", name, process->status);
    return fail(err, "%s: %s", name, words);
}
