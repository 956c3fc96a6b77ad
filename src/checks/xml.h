/* An untrusted XML file, read as a stream and within limits. */
#pragma once

#include "base/error.h"

enum {
    XML_FILE_MAX = 256 * 1024 * 1024,
    /* For expat, which holds a whole tag, the open elements and every different name. */
    XML_MEMORY_MAX = 32 * 1024 * 1024,
};

struct xml_tag {
    const char *name;
    const char **attributes;
    long depth; /* 1 for the root */
};

/* All text is valid UTF-8. A handler that fails ends the reading. */
struct xml_handlers {
    int (*start)(void *context, const struct xml_tag *tag, struct error *err);
    int (*end)(void *context, long depth, struct error *err);
    void (*text)(void *context, const char *bytes, size_t length);
};

int xml_read(int fd, const struct xml_handlers *handlers, void *context, struct error *err);
/* "" where it is missing. */
const char *xml_attribute(const struct xml_tag *tag, const char *name);
bool xml_attribute_is(const struct xml_tag *tag, const char *name, const char *value);
bool xml_tag_is(const struct xml_tag *tag, const char *name);
