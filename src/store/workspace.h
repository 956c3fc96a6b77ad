/* The files that a run's jobs worked in, once the run is over. */
#pragma once

#include "store/lasting.h"
#include "store/run.h"

/* Whether run_workspace() still leads to the job's files: they were made, `keep-workspace` has not
 * removed them, and no later run has taken their lasting workspace. */
bool workspace_has_files(const struct run *run, const struct job *job);
/* Keeps them as they stand for a new run `heir` from run_begin(), until that is over. Returns false
 * if they are gone. A copy or a lasting workspace becomes the heir's: its jobs with the same
 * `workspace` work there, and nothing is brought up to date. */
bool workspace_hold(const struct run *run, const struct job *job, const struct run *heir);
/* The same for the run of a shell, but they stay those of `run`. Since the sources may be changed
 * there, no heir gets any of the run's files afterwards, and no later push starts from them. */
bool workspace_lend(const struct run *run, const struct job *job, const struct run *shell);
/* Whether anyone holds files of the run in either way. */
bool workspace_is_held(const struct run *run);
/* For an heir that will never be published: its lasting workspaces are the run's again. */
void workspace_give_back(const struct run *run, const struct run *heir);

/* Whether the run has the job's lasting workspace, in any state. Fills what is all zeros. */
bool workspace_lasting(const struct run *run, const struct job *job, struct lasting *lasting);
/* Makes run_workspace() lead to one that the run holds, and notes how the job starts there. */
int workspace_attach(const struct run *run, const struct job *job, const struct lasting *lasting,
                     const struct cache_result *start, struct error *err);
/* Fills `start`, which owns nothing, for a job with `cache`, as far as it is known by now. */
void workspace_start(const struct run *run, const struct job *job, struct cache_result *start);

/* Whether workspace_remove() has begun on the run of that id, or the run itself is gone. */
bool workspace_is_gone(const struct store *store, const char *id);
/* Removes a finished run's checkout or snapshot and its copies, but no lasting workspace. */
int workspace_remove(const struct run *run, struct error *err);
