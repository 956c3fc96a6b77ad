#include "plan/event_jobs.h"

#define SHAPE_OF struct event_jobs
static const struct field event_jobs_fields[] = {
    FIELD(BOOL, known),     FIELD(STRMAP, jobs),        FIELD(TEXT, awaits),
    FIELD(BOOL, on_demand), FIELD(BOOL, pull_has_more),
};
const struct shape event_jobs_shape = SHAPE(event_jobs_fields);
#undef SHAPE_OF
