/* Telling a credential from other variables. */
#pragma once

#include <stdbool.h>

/* By its name, as in HF_TOKEN, or by a value that is a key or an address with a password. */
bool is_credential(const char *name, const char *value);
