#include "launch/recall.h"

#include <string.h>

#include "base/text.h"
#include "launch/named_variables.h"

/* The site file is read anew, so a secret that it no longer has is not given. */
static int recall_secrets(struct request *request, const struct run_spec *earlier,
                          const struct strmap *given, struct error *err)
{
    AUTO(site) struct site site = {0};

    VEC_EACH (name, &earlier->secret_names) {
        if (!strmap_get(given, *name) && !getenv(*name) && !request->origin.fork)
            return fail_as(err, ERROR_SETUP,
                           "the run had --secret %s, and values are not kept; export it, if need "
                           "be empty, and over ssh add --env %s",
                           *name, *name);
        /* Given with --env now, it is still a secret. */
        if (strmap_get(given, *name))
            strv_pushf(&request->secrets, "%s=%s", *name, strmap_get(given, *name));
        else
            strv_push(&request->secrets, *name);
    }
    if (!earlier->site_secrets)
        return 0;
    if (site_load(&site, err) < 0)
        return -1;
    named_variables_of_site(request, &site, earlier->origin.repository);
    return 0;
}

int launch_recall_variables(struct request *request, const struct run_spec *earlier,
                            struct error *err)
{
    AUTO(strmap) struct strmap given = {0};

    if (request_variables(request, &given, err) < 0)
        return -1;
    /* Format 1 may have the names only in the command that it shows. */
    if (!earlier->variable_names.count && !given.count &&
        strstr(text_or(earlier->origin.command, ""), " --env ") && earlier->named_variables)
        return fail_as(err, ERROR_SETUP, "give the run's --env options again; it was: %s",
                       earlier->origin.command);
    VEC_EACH (name, &earlier->variable_names) {
        if (strmap_get(&given, *name))
            continue;
        if (!getenv(*name))
            return fail_as(err, ERROR_SETUP,
                           "the run had --env %s, and values are not kept; add --env %s=VALUE",
                           *name, *name);
        strv_push(&request->env, *name);
    }
    return recall_secrets(request, earlier, &given, err);
}
