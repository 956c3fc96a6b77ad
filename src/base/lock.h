/* Taking turns between processes on any hosts, without flock. A turn ends with its process. */
#pragma once

#include "base/error.h"

struct turn {
    struct turn_holder *holder;
};

/* `folder` is the turn's own, and is made on demand. Returns 1 with the turn, or 0 while another
 * process has it. One on another host loses it when it has given no sign of life for ten minutes.
 */
int turn_take(struct turn *turn, const char *folder, struct error *err);
/* Gives it up. Accepts all zeros. */
void turn_clear(struct turn *turn);
