/* Filter patterns. The input is a pattern, a newline and a path. That path, escaped, must match
 * itself and nothing longer; and where fnmatch has the same syntax, it must agree. */
#include <assert.h>
#include <fnmatch.h>
#include <stdint.h>
#include <string.h>

#include "base/buf.h"
#include "plan/event_glob.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_FREE char *text = xstrndup((const char *)data, size);
    AUTO(buf) struct buf escaped = {0};
    char *path = text;
    const char *pattern = strsep(&path, "\n");

    if (!path)
        return 0;
    if (event_glob_check(pattern, NULL) == 0) {
        bool matches = event_glob_matches(pattern, path);

        if (!strpbrk(pattern, "?+!\\-") && !strstr(pattern, "**"))
            assert(matches == (fnmatch(pattern, path, FNM_PATHNAME) == 0));
    }
    for (const char *at = path; *at; at++)
        buf_printf(&escaped, "%s%c", strchr("*?+[!\\", *at) ? "\\" : "", *at);
    AUTO_FREE char *longer = xasprintf("%s\nx", path);
    const char *literal = buf_text(&escaped);
    if (event_glob_check(literal, NULL) == 0)
        assert(event_glob_matches(literal, path) && !event_glob_matches(literal, longer));
    return 0;
}
