/* Room that a run sets aside when it is created, so that it can be cancelled and can store its
 * result on a full disk. Without a result, `gc` would take it for unfinished. */
#pragma once

#include "store/run.h"

/* Does what there is room for. */
void reserve_make(const struct run *run);
/* Sets the mark that asks to cancel, with no new file. Leaves errno as it was if that fails too. */
bool reserve_request_cancel(const struct run *run);
void reserve_release(const struct run *run);
