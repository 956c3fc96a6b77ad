/* What goes into a run's archive, and under which names. */
#pragma once

#include "engine/engine.h"

/* Writes the archive unless another process does so first. */
int run_archive_write(const struct run *run, const struct result *result,
                      const struct engine_hooks *hooks, struct error *err);
