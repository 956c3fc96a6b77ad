/* `comment: on-failure`: one comment on a pull request for each site and --name, which has the
 * latest failure, or says that it is over. */
#pragma once

#include "github/report_pass.h"

/* For a finished result whose pass has just left the commit's page right. Most results change
 * nothing. Errors are client_call()'s. */
int pull_comment_update(const struct report_pass *pass, struct error *err);
