/* The jobs that an event selects, whichever were named: the overall status needs them all. */
#pragma once

#include "base/shape.h"
#include "base/strmap.h"

struct event_jobs {
    bool known;         /* false for a run by hand, a nightly and a comparison */
    struct strmap jobs; /* each group with its target, or "" */
    char *awaits;   /* why the commit is not tested in full even if they pass; see on_awaits() */
    bool on_demand; /* the event is somebody's request for a run */
    bool pull_has_more; /* it leaves out a job that a pull request of its branch may run */
};

extern const struct shape event_jobs_shape;
