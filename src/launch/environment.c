/* Our own environment may hold any secret, and differs between a shell, a runner and cron. So a
 * job's starts from a fresh login instead. If we have a module system of our own, its state
 * replaces the login's: what unloading every module would change is what those modules have set. */
#include "launch/environment.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "launch/credential.h"
#include "launch/login.h"
#include "slurm/command.h"

static bool matches(const char *name, const char *patterns)
{
    AUTO(strv) struct strv list = {0};

    strv_split(&list, patterns, " ");
    VEC_EACH (pattern, &list)
        if (fnmatch(*pattern, name, 0) == 0)
            return true;
    return false;
}

bool environment_is_local(const char *name)
{
    return matches(name,
                   "_ PWD OLDPWD SHLVL SHELLOPTS BASHOPTS PS[1-4] PROMPT_COMMAND TERM TMOUT "
                   "COLUMNS LINES HOST HOSTNAME DISPLAY SSH_* XDG_RUNTIME_DIR XDG_SESSION_* "
                   "DBUS_* CI SLURM_CI_* SBATCH_* SLURM_CLUSTERS SLURM_CONF* SLURM_EXPORT_ENV");
}

/* Where Lmod and Environment Modules keep their state and their settings. */
static bool is_module_state(const char *name)
{
    return matches(name, "LOADEDMODULES* _LMFILES_* _ModuleTable* MODULE* __MODULES_* *_modshare "
                         "LMOD_* __LMOD_* BASH_FUNC_module[%(]* BASH_FUNC_ml[%(]* "
                         "BASH_FUNC__module*");
}

static bool has_own_modules(void)
{
    return getenv("MODULESHOME") || getenv("LOADEDMODULES") || getenv("BASH_FUNC_module%%");
}

static void pass(struct strmap *env, const char *name, const char *value)
{
    if (!environment_is_local(name) && !is_credential(name, value))
        strmap_set(env, name, value);
}

/* Lmod keeps a variable's earlier values in base64, and Environment Modules what a sourced file has
 * set. */
static void drop_copies_of_credentials(struct strmap *env, const struct strmap *variables)
{
    VEC_EACH (pair, variables) {
        AUTO_FREE char *stack = xasprintf("__LMOD_STACK_%s", pair->key);
        const char *sourced = strmap_get(env, "__MODULES_LMSOURCESH");

        if (environment_is_local(pair->key) || !is_credential(pair->key, pair->value))
            continue;
        strmap_set(env, stack, NULL);
        if (sourced && strstr(sourced, pair->key))
            strmap_set(env, "__MODULES_LMSOURCESH", NULL);
    }
}

/* Lmod does not undo the `pushenv` of a module in Tcl, but its stack shows that there was one. */
static bool is_set_by_module(const struct shell_state *shell, const struct pair *pair)
{
    AUTO_FREE char *stack = xasprintf("__LMOD_STACK_%s", pair->key);

    return strchr(text_or(strmap_get(&shell->whole, stack), ""), ':') ||
           !text_same(pair->value, strmap_get(&shell->without_modules, pair->key));
}

/* `of_modules` gets the names that the modules have set. */
static void add_login_and_modules(struct strmap *env, struct strv *of_modules,
                                  const struct shell_state *login,
                                  const struct shell_state *modules)
{
    bool replaced = modules != login;

    VEC_EACH (pair, replaced ? &login->without_modules : &login->whole)
        if (!replaced || !is_module_state(pair->key) || text_starts(pair->key, "BASH_FUNC_"))
            pass(env, pair->key, pair->value);
    VEC_EACH (pair, &modules->whole)
        if (is_module_state(pair->key)) {
            pass(env, pair->key, pair->value);
        } else if (is_set_by_module(modules, pair) && !environment_is_local(pair->key)) {
            pass(env, pair->key, pair->value);
            strv_push(of_modules, pair->key);
        }
    drop_copies_of_credentials(env, &modules->whole);
    drop_copies_of_credentials(env, &modules->without_modules);
}

static size_t position(const struct strv *list, const char *text)
{
    size_t at = 0;

    while (at < list->count && !text_same(list->items[at], text))
        at++;
    return at;
}

/* Ours in their order, and each of the login's that is missing before the one that it is before
 * there. So the site's compiler comes before /usr/bin from cron too. */
static char *merge_folders(const char *ours, const char *login)
{
    AUTO(strv) struct strv own = {0};
    AUTO(strv) struct strv site = {0};
    AUTO(strv) struct strv merged = {0};
    size_t next = 0;

    for (const char *at = ours; at; at = strchr(at, ':') ? strchr(at, ':') + 1 : NULL)
        strv_push_owned(&own, xstrndup(at, strcspn(at, ":")));
    strv_split(&site, login, ":");
    for (size_t i = 0; i <= own.count; i++) {
        size_t limit = i < own.count ? position(&site, own.items[i]) : site.count;

        for (; next < limit && (limit < site.count || i == own.count); next++)
            if (!strv_has(&own, site.items[next]))
                strv_push(&merged, site.items[next]);
        if (i < own.count)
            strv_push(&merged, own.items[i]);
    }
    return strv_join(&merged, ":");
}

static void add_short_list(struct strmap *env, const struct strmap *list)
{
    VEC_EACH (pair, list) {
        const char *site = strmap_get(env, pair->key);
        AUTO_FREE char *value = site && *pair->value && text_ends(pair->key, "PATH")
                                    ? merge_folders(pair->value, site)
                                    : xstrdup(pair->value);

        strmap_set(env, pair->key, value);
    }
}

/* A pattern never passes a credential; its whole name does. */
static void add_named(struct strmap *env, const struct site *site, const char *name,
                      const char *value)
{
    if (strv_has(&site->pass_env, name))
        strmap_set(env, name, value);
    VEC_EACH (pattern, &site->pass_env)
        if (fnmatch(*pattern, name, 0) == 0)
            pass(env, name, value);
}

static void add_pass_env(struct strmap *env, const struct site *site,
                         const struct shell_state *login)
{
    VEC_EACH (pair, &login->whole)
        if (strv_has(&site->pass_env, pair->key) && !strmap_get(env, pair->key))
            strmap_set(env, pair->key, pair->value);
    for (char **entry = environ; *entry; entry++) {
        AUTO_FREE char *name = xstrndup(*entry, strcspn(*entry, "="));

        if (getenv(name))
            add_named(env, site, name, getenv(name));
    }
}

int environment_build(struct strmap *env, struct strv *withheld, const struct site *site,
                      struct error *err)
{
    AUTO(strv) struct strv of_modules = {0};
    AUTO(shell_state) struct shell_state own = {0};
    AUTO(strmap) struct strmap short_list = {0};
    const struct shell_state *login = login_state(site, err);

    if (!login || (has_own_modules() && login_own_state(&own, err) < 0))
        return -1;
    slurm_command_environment(&short_list);
    add_login_and_modules(env, &of_modules, login, has_own_modules() ? &own : login);
    add_short_list(env, &short_list);
    add_pass_env(env, site, login);
    VEC_EACH (name, &of_modules)
        if (withheld && !strmap_get(env, *name))
            strv_push(withheld, *name);
    return 0;
}

int environment_recall(struct strmap *env, const struct strmap *short_list, const char *loaded,
                       const struct site *site, struct error *err)
{
    AUTO(strv) struct strv of_modules = {0};
    AUTO(shell_state) struct shell_state earlier = {0};
    const struct shell_state *login = login_state(site, err);

    if (!login)
        return -1;
    const char *usual = text_or(strmap_get(&login->whole, "LOADEDMODULES"), "");
    bool replaced = loaded && (has_own_modules() || !text_same(loaded, usual));
    if (replaced && login_other_modules(&earlier, has_own_modules() ? NULL : &login->whole, loaded,
                                        strmap_get(short_list, "MODULEPATH"), err) < 0)
        return -1;
    add_login_and_modules(env, &of_modules, login, replaced ? &earlier : login);
    add_short_list(env, short_list);
    add_pass_env(env, site, login);
    return 0;
}

int environment_sbatch_options(struct strmap *options, const struct site *site, struct error *err)
{
    static const char *const variables[][2] = {
        {"SBATCH_ACCOUNT", "account"},  {"SBATCH_PARTITION", "partition"},
        {"SBATCH_QOS", "qos"},          {"SBATCH_RESERVATION", "reservation"},
        {"SLURM_CLUSTERS", "clusters"},
    };
    const struct shell_state *login = login_state(site, err);
    /* The real cluster's accounts and partitions mean nothing in the sandbox. */
    bool trusts_login = site->path || !getenv("SLURM_CI_SANDBOX");

    if (!login)
        return -1;
    for (size_t i = 0; i < COUNT_OF(variables); i++) {
        const char *value = getenv(variables[i][0]);

        if (!value && trusts_login)
            value = strmap_get(&login->whole, variables[i][0]);
        strmap_set(options, variables[i][1], text_or(value, NULL));
    }
    return 0;
}
