/* Writing an archive's entries below one folder, for unpack.c. */
#pragma once

#include <archive.h>
#include <archive_entry.h>

#include "archive/gunzip.h"
#include "archive/unpack.h"

struct extraction {
    int root;
    struct unpack_limits limits;
    struct unpack_totals totals;
    long entries;
    int signals;
};

/* Fails when `bytes` more would pass the limit, or at a request to stop. */
int extract_check(const struct extraction *extraction, long bytes, struct error *err);
/* Makes the entry. `content` gives its bytes, and is read to its end. */
int extract_entry(struct extraction *extraction, struct archive_entry *entry,
                  struct byte_source content, struct error *err);
