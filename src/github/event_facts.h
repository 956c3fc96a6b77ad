/* What a job's `on` is matched against in a workflow: from the payload, git and GitHub. */
#pragma once

#include "github/event.h"
#include "plan/planner.h"

/* Borrows everything. */
struct event_lookup {
    const struct workflow_event *event;
    const char *folder;
    const char *checkout;  /* the commit that `folder` is at, or NULL */
    struct client *client; /* NULL where GitHub cannot be asked */
    long attempt;          /* of the workflow's run */
    bool skipped;          /* nothing will run, so nothing is worth asking */
};

/* Fills all but the name, which `facts` has already. What cannot be learnt selects every job. */
void event_facts_find(struct event *facts, const struct event_lookup *lookup);
