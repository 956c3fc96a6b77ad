/* Filter patterns. The input is a pattern, a newline and a path; that path, escaped, must match
 * itself and nothing longer. */
#include <assert.h>
#include <stdint.h>
#include <string.h>

#include "base/buf.h"
#include "plan/pattern.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO(patterns) struct patterns given = {0};
    AUTO(patterns) struct patterns literal = {0};
    AUTO(buf) struct buf escaped = {0};
    char *path = text;
    const char *pattern = strsep(&path, "\n");
    struct error err;

    if (!path)
        return 0;
    if (patterns_add(&given, pattern, &err) == 0)
        patterns_match(&given, path);
    for (const char *at = path; *at; at++)
        buf_printf(&escaped, "%s%c", strchr("*?+[!\\", *at) ? "\\" : "", *at);
    AUTO_FREE char *longer = xasprintf("%s\nx", path);
    if (patterns_add(&literal, buf_text(&escaped), &err) == 0)
        assert(patterns_match(&literal, path) && !patterns_match(&literal, longer));
    return 0;
}
