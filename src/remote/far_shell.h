/* `shell --ssh`: the far side. */
#pragma once

#include "remote/session.h"

/* Runs the call's shell until it or the connection ends. Returns its status, or -1. */
int far_shell(struct session *session, struct error *err);
