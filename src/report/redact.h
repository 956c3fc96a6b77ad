/* What may be posted of a run: no value of --env, and no path of the cluster. */
#pragma once

#include "base/buf.h"
#include "report/excerpt.h"

/* `text` with each absolute path cut down to its last part, as in ".../heat.cu", apart from those
 * that every system has. One in the home folder starts with "~". */
char *redact_paths(const char *text);

struct redacted {
    struct result result;
    struct excerpts excerpts;
};

/* Copies a result and its excerpts, with secrets masked and paths shortened; those in the workspace
 * become relative. The names of jobs stay. `redacted` is all zeros. */
void redact_run(struct redacted *redacted, const struct run *run, const struct result *result,
                const struct excerpts *excerpts);
/* markdown_report() of a whole run, fit to be posted. */
void redact_report(struct buf *out, const struct run *run, const struct result *result,
                   size_t limit);
void redacted_clear(struct redacted *redacted);
