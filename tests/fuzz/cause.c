/* A step's log, as the search for its cause reads it. */
#include "checks/cause.h"

#include <stdint.h>
#include <string.h>

#include "base/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(cause) struct cause cause = {0};
    long lines = 1;

    if (!cause_in_text(&cause, (const char *)data, size, "/home/me/project"))
        return 0;
    for (size_t i = 0; i < size; i++)
        lines += data[i] == '\n';
    AUTO_FREE char *clean = text_line(cause.text, CAUSE_MAX);
    if (cause.line < 1 || cause.line > lines || !*clean || strcmp(clean, cause.text) != 0)
        abort();
    return 0;
}
