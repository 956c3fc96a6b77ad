/* Names that nobody can guess. */
#pragma once

#include <stddef.h>

/* Lower-case letters and digits from the kernel's generator, five bits each; at most 256. */
char *random_token(size_t length);
