#include "cli/progress_line.h"

#include <stdio.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/shape.h"

struct size_text size_text(long bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
    struct size_text size = {"-"};
    double value = (double)bytes;
    size_t unit = 0;

    for (; value >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;
    if (bytes != UNKNOWN)
        snprintf(size.text, sizeof(size.text), "%.*f %s", unit > 0, value, units[unit]);
    return size;
}

static void progress_line_show(void *context, long done, long total)
{
    struct progress_line *progress_line = context;

    if (clock_now() - progress_line->shown_at < 0.1)
        return;
    progress_line->shown_at = clock_now();
    fprintf(stderr, "\rslurm-ci: %s of %s\033[K", size_text(done).text, size_text(total).text);
}

struct byte_progress progress_line_hook(struct progress_line *progress_line)
{
    return (struct byte_progress){isatty(STDERR_FILENO) ? progress_line_show : NULL, progress_line};
}

void progress_line_erase(const struct progress_line *progress_line)
{
    if (progress_line->shown_at > 0)
        fputs("\r\033[K", stderr);
}
