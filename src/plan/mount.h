/* A container's mounts, which are written SOURCE[:DESTINATION][:ro]. */
#pragma once

#include "plan/yaml_node.h"

/* $NAME and ~/ in the paths are still to be expanded. */
struct mount {
    char *source;
    char *destination; /* NULL for the source's own path */
    bool read_only;
};

/* Fills a mount that owns nothing, and leaves it to be cleared also when it fails. */
int mount_parse(struct mount *mount, const char *text, struct error *err);
void mount_clear(struct mount *mount);

/* Adds a layer's `mounts`, which may be NULL, to those of the layers below. Null drops those. */
int mounts_read(const struct yaml_node *node, struct strv *mounts, struct error *err);
