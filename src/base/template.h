/* The files of templates/, compiled into the program. */
#pragma once

#include "base/buf.h"
#include "base/strmap.h"

struct template_file {
    const char *name;
    const char *text;
};

/* Written by build-aux/embed; ends with a NULL name. */
extern const struct template_file template_files[];

/* The text of templates/NAME. A name that does not exist is a bug, and aborts. */
const char *template_text(const char *name);
/* Appends that text with each @KEY@ of `values` replaced. Values go in as they are, so the caller
 * quotes them; they are not searched for keys in turn. */
void template_render(struct buf *out, const char *name, const struct strmap *values);
