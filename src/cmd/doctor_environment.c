#include "cmd/doctor_environment.h"

#include "base/text.h"
#include "launch/environment.h"
#include "launch/login.h"

/* What only this shell has is missing from a runner and from cron, where nobody would notice. */
static void compare_with_login(const struct strmap *login, struct findings *findings)
{
    static const char *const names[][2] = {
        {"LOADEDMODULES", "name the modules that jobs need in 'modules'"},
        {"SBATCH_ACCOUNT", "set 'account' under 'defaults: slurm' in the site file"},
        {"SBATCH_PARTITION", "set 'partition' under 'defaults: slurm' in the site file"},
        {"SBATCH_QOS", "set 'qos' under 'defaults: slurm' in the site file"},
        {"SBATCH_RESERVATION", "set 'reservation' under 'defaults: slurm' in the site file"},
        {"SLURM_CLUSTERS", "set 'clusters' under 'defaults: slurm' in the site file"},
        {"SCRATCH", "add the file that sets it to 'login-files', or name it in 'pass-env'"},
    };

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const char *here = text_or(getenv(names[i][0]), NULL);

        if (here && !text_same(here, strmap_get(login, names[i][0])))
            findings_add(findings, "environment", HEALTH_WARNING, names[i][1],
                         "%s is '%s' in this shell, but not after a fresh login, as from cron",
                         names[i][0], here);
    }
}

void doctor_environment(const struct site *site, struct findings *findings)
{
    AUTO(strmap) struct strmap env = {0};
    struct error err;

    if (environment_build(&env, NULL, site, &err) < 0) {
        findings_add(findings, "environment", HEALTH_FAILED,
                     "correct the login file, or set 'login-files' in the site file", "%s",
                     err.text);
        return;
    }
    const struct strmap *login = &login_state(site, NULL)->whole;
    bool has_modules = strmap_get(&env, "MODULESHOME");
    findings_add(findings, "environment", HEALTH_OK, NULL, "jobs get %zu variables, and %s%s",
                 env.count, has_modules ? "modules; loaded: " : "no module system",
                 has_modules ? text_or(strmap_get(&env, "LOADEDMODULES"), "none") : "");
    if (has_modules && !strmap_get(login, "MODULESHOME"))
        findings_add(findings, "environment", HEALTH_WARNING,
                     "add the file that defines 'module' to 'login-files' in the site file",
                     "this shell has a module system, but a fresh login, as from cron, has none");
    compare_with_login(login, findings);
}
