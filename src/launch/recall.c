#include "launch/recall.h"

#include <string.h>

#include "base/text.h"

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
    return 0;
}
