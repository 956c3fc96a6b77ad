/* What GitHub should show for some jobs, in its own terms. Asks nothing. */
#pragma once

#include <jansson.h>

#include "github/api.h"
#include "plan/plan.h"
#include "report/view.h"

/* The state of a commit status for that verdict: success for a pass alone. */
enum commit_state commit_state_of(enum verdict verdict);

/* The name that a run reports a group of jobs under. `target` and `shards` may be NULL. */
char *check_name(const struct result *result, const char *group, const char *target,
                 const char *shards);
/* Cuts a long name so that it stays distinct. */
char *check_name_fit(const char *name);

struct check_text {
    char *name;        /* of the check run, or the status's context */
    const char *group; /* NULL for the whole run */
    bool is_check;     /* it is a check run where the token allows */
    bool final;
    const char *phase;       /* a check run's status, or once final its conclusion */
    enum commit_state state; /* a commit status's */
    char *title;
};

/* For a group's view, or the whole run's, which has a name only for a comparison. `text`
 * must own nothing, and borrows the result. */
void check_text_make(struct check_text *text, const struct view *view, const struct plan *plan);
/* Sets all three of `state`, `phase` and `final`. */
void check_text_set_state(struct check_text *text, enum commit_state state);
void check_text_clear(struct check_text *text);

/* The failed tests that have a place in the repository: at most the 50 that fit one request. */
json_t *check_text_annotations(const struct view *view);
