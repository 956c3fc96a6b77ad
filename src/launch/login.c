#include "launch/login.h"

#include <string.h>
#include <unistd.h>

#include "base/process.h"
#include "base/template.h"
#include "base/text.h"

enum {
    TIMEOUT = 120,
    OUTPUT_MAX = 4 * 1024 * 1024
};

void shell_state_clear(struct shell_state *state)
{
    strmap_clear(&state->whole);
    strmap_clear(&state->without_modules);
}

/* Returns whether the list was whole, and moves past it. */
static bool read_list(const struct buf *output, size_t *at, struct strmap *variables)
{
    while (*at < output->length) {
        const char *entry = output->data + *at;

        *at += strlen(entry) + 1;
        if (!*entry)
            return true;
        strmap_assign(variables, entry);
    }
    return false;
}

static int ask_shell(struct process *shell, const struct strv *files, struct shell_state *state,
                     struct error *err)
{
    size_t at = 0;

    /* Some login files do nothing unless the shell says that it is a login shell. */
    strv_push_all(&shell->argv, "/bin/bash", "--login", "--noprofile", "-c",
                  template_text("login.sh"), "-bash", NULL);
    strv_extend(&shell->argv, files);
    shell->timeout = TIMEOUT;
    shell->max_output = OUTPUT_MAX;
    shell->interruptible = true;
    if (process_run(shell, err) < 0)
        return -1;
    if (!read_list(&shell->output, &at, &state->whole) ||
        !read_list(&shell->output, &at, &state->without_modules))
        return fail(err, "bash ended before it had printed its variables");
    return 0;
}

const struct shell_state *login_state(const struct site *site, struct error *err)
{
    static const char *const given[] = {"HOME", "USER", "LOGNAME", "SHELL", "LANG"};
    static struct shell_state state;
    static char *known; /* the files that `state` is from */
    AUTO_FREE char *files = strv_join(&site->login_files, ", ");
    AUTO(process) struct process shell = {.folder = "/"};

    if (text_same(known, files))
        return &state;
    shell_state_clear(&state);
    replace(&known, NULL);
    strv_push(&shell.env, "PATH=/usr/bin:/bin");
    for (size_t i = 0; i < COUNT_OF(given); i++)
        if (getenv(given[i]))
            strv_pushf(&shell.env, "%s=%s", given[i], getenv(given[i]));
    if (site->login_files.count && ask_shell(&shell, &site->login_files, &state, err) < 0) {
        fail_context(err,
                     "cannot read the login files (%s; 'login-files' in the site file "
                     "names others)",
                     files);
        fail_kind(err, ERROR_SETUP);
        return NULL;
    }
    known = STEAL(files);
    return &state;
}

int login_own_state(struct shell_state *state, struct error *err)
{
    AUTO(process) struct process shell = {0};

    if (ask_shell(&shell, &(struct strv){0}, state, err) == 0)
        return 0;
    fail_context(err, "cannot find out what the loaded modules have set");
    return fail_kind(err, ERROR_SETUP);
}

int login_other_modules(struct shell_state *state, const struct strmap *start, const char *loaded,
                        const char *path, struct error *err)
{
    AUTO(process) struct process shell = {0};

    for (char **entry = environ; !start && *entry; entry++)
        strv_push(&shell.env, *entry);
    for (size_t i = 0; start && i < start->count; i++)
        strv_pushf(&shell.env, "%s=%s", start->items[i].key, start->items[i].value);
    strv_pushf(&shell.env, "SLURM_CI_LOAD=%s", loaded);
    strv_pushf(&shell.env, "SLURM_CI_LOAD_FROM=%s", text_or(path, ""));
    if (ask_shell(&shell, &(struct strv){0}, state, err) == 0)
        return 0;
    fail_context(err, "cannot load the modules that the run had");
    return fail_kind(err, ERROR_SETUP);
}
