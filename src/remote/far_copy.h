/* A copy of the portable slurm-ci under the user's home, for a far side that has none that fits. */
#pragma once

#include "base/buf.h"
#include "base/error.h"

/* Its folder below the home, as text for sh or tcsh. Hosts of two architectures may share a home.
 */
char *far_copy_folder(void);
/* Whether this program came from the portable tarball, and so can be copied. */
bool far_copy_is_possible(void);
/* Appends the input for `bash -s` that installs it on a host whose `uname -sm` is `system`. */
int far_copy_script(struct buf *out, const char *system, struct error *err);
/* Adds to `err` the command that installs it by hand, and makes it an ERROR_SETUP. */
int far_copy_advise(struct error *err);
