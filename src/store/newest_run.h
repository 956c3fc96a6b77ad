/* Which run speaks for a commit under a name. GitHub shows what arrived last, and that may be an
 * old run's report. Each file of reported/ in the state folder names the newest run that has
 * delivered something; where that cannot be written, the last report stands. */
#pragma once

#include "store/run.h"

/* GitHub keeps the two apart, also under one name. */
enum channel {
    CHANNEL_STATUS,
    CHANNEL_CHECK
};

/* Whether a newer run has reported on this run's commit under that name. */
bool newest_run_is_another(const struct run *run, enum channel channel, const char *name);
/* Notes what was delivered. A cancelled run says nothing of the commit, so it gives way again. */
void newest_run_record(const struct run *run, enum channel channel, const char *name,
                       bool cancelled);
/* Whether some run that was not cancelled keeps that status. */
bool newest_run_has_status(const struct store *store, const char *repository, const char *commit,
                           const char *name);
