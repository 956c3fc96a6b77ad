/* The far side's part in sending folders. */
#pragma once

#include "remote/session.h"

/* Asks for what the state folder lacks of that folder of the call, and makes it in a temporary
 * place, whose path is returned. The caller moves or removes it. */
char *receive_folder(struct session *session, const struct sent_folder *folder, struct error *err);
