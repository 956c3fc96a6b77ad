/* The files in which nightly and poll remember things, below cron/ in the state folder. */
#pragma once

#include "base/lock.h"
#include "base/shape.h"
#include "store/store.h"

enum {
    CRON_FORMAT = 1
};

/* The path of `name` in the folder of a command, or with NULL that folder. What a sandbox has
 * tested is kept apart, since it says nothing about the cluster. */
char *state_path(const struct store *store, const char *command, const char *name);
/* A file name for `subject` that people can read, and that `detail` (may be NULL) sets apart. */
char *state_name(const char *subject, const char *detail);
/* lock_take() for the state in `folder`, which is made on demand. */
int state_lock(struct lock *lock, const char *folder, struct error *err);
/* The object starts with `long format`. Loading returns 1, or 0 with nothing known where there is
 * no such file, and refuses another format. Saving makes the folder. */
int state_load(const struct shape *shape, void *object, const char *path, struct error *err);
int state_save(const struct shape *shape, void *object, const char *path, struct error *err);
