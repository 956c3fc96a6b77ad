/* The site file's `branches`: names, and patterns as in event_glob.h. An entry is a pattern only if
 * it has a character that git allows in no name, or starts with '!' and follows such a one. */
#pragma once

#include "plan/yaml_node.h"

enum branch_match {
    BRANCH_UNFOLLOWED,
    BRANCH_NAMED,
    BRANCH_MATCHED, /* by a pattern, and not named */
};

int branch_list_read(const struct yaml_node *node, struct strv *list, struct error *err);
/* A pattern with '!' undoes the entries before it. */
enum branch_match branch_list_match(const struct strv *list, const char *branch);
/* Appends a few prefixes, maybe "", such that every matched branch starts with one of them. They
 * are fit for a URL. */
void branch_list_prefixes(const struct strv *list, struct strv *prefixes);
/* Appends the entries that are names, and are not undone. */
void branch_list_names(const struct strv *list, struct strv *names);
