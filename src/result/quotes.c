#include "result/quotes.h"

void quotes_mask(struct job_result *job, const struct secrets *secrets)
{
    secrets_hide_in(secrets, &job->reason);
    secrets_hide_in(secrets, &job->cause.text);
    VEC_EACH (note, &job->notes)
        secrets_hide_in(secrets, note);
    VEC_EACH (attempt, &job->attempts)
        secrets_hide_in(secrets, &attempt->reason);
    VEC_EACH (step, &job->steps)
        secrets_hide_in(secrets, &step->reason);
}
