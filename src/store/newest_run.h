/* Which run speaks for a commit under a name. GitHub shows what arrived last, and that may be an
 * old run's report. Each file of reported/ in the state folder names the newest run that has
 * delivered something; where that cannot be written, the last report stands. */
#pragma once

#include "store/run.h"

/* Whether the run of that id, which may be any text, is a newer one of this site. */
bool run_is_older(const struct run *run, const char *id);
/* Whether a newer run has reported on this run's commit under that name. With `ended`, it must have
 * a verdict other than `cancelled`. */
bool newest_run_is_another(const struct run *run, const char *name, bool ended);
/* Notes what was delivered. A cancelled run says nothing of the commit, so it gives way again. */
void newest_run_record(const struct run *run, const char *name, bool cancelled);
