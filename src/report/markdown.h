/* Reports in GitHub's Markdown. `group` picks the jobs with that `group`; NULL means the run. For
 * a group's verdict, see view.h. */
#pragma once

#include "base/buf.h"
#include "report/excerpt.h"

enum {
    MARKDOWN_CHECK_MAX = 65535, /* bytes of a check run's summary, or of a comment */
    MARKDOWN_DESCRIPTION_MAX = 140
};

/* Appends at most `limit` bytes, and never half a table row or code block. After a failure it ends
 * with the tail of the log, unless `excerpts` is NULL. */
void markdown_report(struct buf *out, const struct excerpts *excerpts, const struct result *result,
                     const char *group, size_t limit);
/* One line of plain text, as in "Failed (test_rc=8): step 'test' exited with 8", that GitHub takes
 * as a commit status's description or a check run's title. */
char *markdown_description(const struct result *result, const char *group);

/* These append untrusted text, which stays text: no markup, link or mention. */

/* On one line; also fit for a table's cell. */
void markdown_text(struct buf *out, const char *text);
/* As a code span on one line, outside a table. */
void markdown_code(struct buf *out, const char *text);
/* As a fenced block; `out` must be at the start of a line. */
void markdown_block(struct buf *out, const char *text);
