/* `export`: variables that are built from others, on the node. Each is kept as NAME=TEXT. A name
 * comes more than once where later layers add to it, as in PATH=/opt/bin:$PATH. */
#pragma once

#include "plan/yaml_node.h"

/* Lays the `env` and `export` of a layer, which may be NULL, over the exports. */
int exports_apply(const struct yaml_node *layer, struct strv *exports, struct error *err);
/* Puts each after those that it uses. Fails for a cycle. */
int exports_sort(struct strv *exports, struct error *err);

char *export_name(const char *export);
const char *export_text(const char *export);
/* Whether its text uses its own name. */
bool export_extends(const char *export);
bool exports_have(const struct strv *exports, const char *name);
