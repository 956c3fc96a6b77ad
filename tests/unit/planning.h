/* For the planner's tests: from the text of the two files to a plan. */
#pragma once

#include "plan/planner.h"

/* Each of `jobs`, `site` and `request` may be NULL. */
int planning_make(struct plan *plan, const char *jobs, const char *site,
                  const struct plan_request *request, struct error *err);
/* The same, and fails the test on an error. */
void planning_must(struct plan *plan, const char *jobs, const char *site,
                   const struct plan_request *request);
/* The error's text, or the jobs as "NAME@WORKSPACE OPTION=VALUE ...; ..." with sorted options.
 * Good until the next call. */
const char *planned(const char *jobs, const char *site, const struct plan_request *request);
/* Collects notices in the struct buf that is its context. */
void planning_hear(void *buf, const char *text);

/* A list that borrows its words. */
#define WORDS(...)                                                                                 \
    ((struct strv){(char *[]){__VA_ARGS__, NULL}, sizeof((char *[]){__VA_ARGS__}) / sizeof(char *)})
#define REQUEST(...) (&(struct plan_request){__VA_ARGS__})
