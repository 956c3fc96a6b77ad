/* What a fresh login on this host sets, and what the modules of our own environment have set. */
#pragma once

#include "base/strmap.h"
#include "plan/site.h"

struct shell_state {
    struct strmap whole;
    struct strmap without_modules;
};

/* After the site's login files. Read once for each process; a failure is ERROR_SETUP. */
const struct shell_state *login_state(const struct site *site, struct error *err);
/* Of our own environment, whose `whole` then also has the function `module`. */
int login_own_state(struct shell_state *state, struct error *err);
/* The same once `loaded`, a list like LOADEDMODULES, has replaced the modules of `start`, or with
 * NULL our own. `path` is their MODULEPATH, or NULL. */
int login_other_modules(struct shell_state *state, const struct strmap *start, const char *loaded,
                        const char *path, struct error *err);
void shell_state_clear(struct shell_state *state);
