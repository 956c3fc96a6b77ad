/* The event that a request of poll stands for, and whether that calls for a run at all. Each takes
 * the path of a mirror that has the request's commit. */
#pragma once

#include "cron/poll_state.h"
#include "launch/request.h"

/* As GitHub would name it. */
const char *poll_event_name(const struct poll_request *item);
/* Fills the request's `base_commit`, and all of its event but the name. */
void poll_event_describe(struct request *request, struct poll_state *poll,
                         const struct poll_request *item, const char *mirror);
/* What in the commit's message asks for no run, or NULL. */
const char *poll_event_skip_marker(const struct poll_request *item, const char *mirror);
/* For a request with `was`: whether the change matters to some job. True where that is not known.
 */
bool poll_event_selects_more(struct poll_state *poll, const struct poll_request *item,
                             const char *mirror);
