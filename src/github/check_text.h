/* What GitHub should show for some jobs, in its own terms. Asks nothing. */
#pragma once

#include <jansson.h>

#include "plan/plan.h"
#include "report/view.h"

/* The state of a commit status for that verdict: "success" for a pass alone. */
const char *commit_state_of(enum verdict verdict);

struct check_text {
    char *name;        /* of the check run, or the status's context */
    const char *group; /* NULL for the whole run */
    bool is_check;     /* it is a check run where the token allows */
    bool final;
    const char *phase; /* a check run's status, or once final its conclusion */
    const char *state; /* a commit status's */
    char *title;
};

/* For a group's view, or the whole run's, which for a comparison is "slurm-ci/compare". `text`
 * must own nothing, and borrows the result. */
void check_text_make(struct check_text *text, const struct view *view, const struct plan *plan);
void check_text_clear(struct check_text *text);

/* The failed tests that have a place in the repository: at most the 50 that fit one request. */
json_t *check_text_annotations(const struct view *view);
