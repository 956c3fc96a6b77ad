/* A lock between processes on any hosts, which ends with its owner. */
#pragma once

#include "base/error.h"

struct lock_rules {
    const char *name; /* of the file */
    /* Format 1 takes these locks over by a new file: the name with the next number. */
    bool numbered;
    /* Seconds of silence after which an owner on another host has lost the lock. */
    double patience;
    /* The same for an owner that does not promise a heartbeat; 0 for no difference. */
    double patience_without_heartbeat;
};

struct lock {
    char *path; /* NULL unless it is ours */
    struct heartbeat *heartbeat;
};

/* Returns 1 with the lock, 0 while another process has it, or -1 if `folder` cannot be written. */
int lock_take(struct lock *lock, const char *folder, const struct lock_rules *rules,
              struct error *err);
/* Whether some process has it. */
bool lock_is_held(const char *folder, const struct lock_rules *rules);
/* Whether another process has taken ours over, as it may after a long silence. */
bool lock_is_lost(const struct lock *lock);
/* Gives it up. Accepts all zeros. */
void lock_clear(struct lock *lock);
