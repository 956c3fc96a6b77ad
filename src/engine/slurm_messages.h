/* What Slurm itself has written into a job's logs. That outlasts the controller's record, and says
 * more than srun's exit status. A job could write the same, so none of it ever makes a pass. */
#pragma once

#include "script/records.h"

/* The state that the job's own log tells of, such as TIMEOUT, or NULL. */
const char *slurm_messages_state(const char *log);
/* Whether the job's own log says that its node's prolog failed. */
bool slurm_messages_prolog_failed(const char *log);
/* Corrects the record of a failed step by what srun has said in its log. `launched` is whether the
 * step's status is that of one srun of ours. */
void slurm_messages_explain_step(const char *log, bool launched, struct step_record *step);
