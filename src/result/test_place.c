#include "result/test_place.h"

#include <stdint.h>

#include "base/strv.h"
#include "base/text.h"

char *test_place_path(const struct result *result, const struct test_case *test)
{
    AUTO(strv) struct strv parts = {0};
    AUTO(strv) struct strv kept = {0};

    if (*text_or(test->file, "/") == '/' || test->line < 1 || test->line > INT32_MAX)
        return NULL;
    strv_split(&parts, text_or(result->origin.subfolder, ""), "/");
    strv_split(&parts, test->file, "/");
    /* Such a path starts from a folder that only the test knew. */
    if (strv_has(&parts, ".."))
        return NULL;
    VEC_EACH (part, &parts)
        if (!text_same(*part, "."))
            strv_push(&kept, *part);
    return kept.count ? strv_join(&kept, "/") : NULL;
}
