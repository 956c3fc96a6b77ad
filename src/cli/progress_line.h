/* Sizes for people, and how far a transfer is. */
#pragma once

#include "artifact/artifact.h"

struct size_text {
    char text[32];
};

/* As in "1.5 MiB"; "-" for UNKNOWN. */
struct size_text size_text(long bytes);

/* One line on a terminal that shows how far a transfer is. */
struct progress_line {
    double shown_at; /* 0 while nothing is shown */
};

struct byte_progress progress_line_hook(struct progress_line *progress_line);
void progress_line_erase(const struct progress_line *progress_line);
