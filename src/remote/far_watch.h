/* Moving a run on for the near side, and sending it the logs, the results and the archive. */
#pragma once

#include "remote/session.h"

/* Returns once all is sent or the near side is gone. */
void far_watch(struct session *session, struct run *run);
