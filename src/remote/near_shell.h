/* `shell --ssh`: the near side. */
#pragma once

#include "launch/shell_request.h"

/* Returns the status to exit with, or -1. Unlike other calls, it ends with its connection. */
int near_shell(const char *destination, const struct shell_request *request, struct error *err);
