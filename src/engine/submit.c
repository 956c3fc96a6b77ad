/* Handing jobs to Slurm, so that each attempt runs at most once, whatever sbatch says and whoever
 * dies.
 *
 * The process that writes the attempt's intent calls sbatch, with a job name that no other attempt
 * has. If no id comes of that, the job may be queued all the same, so Slurm is asked for that name.
 * Even "no such job" is not proof, since the request may still be on its way. So before another
 * attempt is made we take the claim, the one mark that a job's script must set before it does
 * anything: a job that turns up later finds it taken, and exits. */
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"
#include "base/process.h"
#include "base/random.h"
#include "base/signals.h"
#include "base/text.h"
#include "engine/internal.h"
#include "engine/names.h"
#include "script/script.h"
#include "slurm/allocation.h"
#include "store/nodes.h"
#include "store/run_environment.h"

enum {
    UNCLEAR_MAX = 3,
    FOREIGN_PATIENCE = 120, /* for an sbatch that a process on another host has called */
};

static const char *const answer_words[] = {
    [SBATCH_UNCLEAR] = "unclear",
    [SBATCH_BUSY] = "busy",
    [SBATCH_REFUSED] = "refused",
};

static void explain_wait(struct engine *engine, struct task *task, const char *reason)
{
    if (text_same(task->result->reason, reason))
        return;
    replace(&task->result->reason, xstrdup(reason));
    engine->version++;
}

static bool are_needs_met(struct engine *engine, struct task *task)
{
    if (task->awaited) {
        AUTO_FREE char *reason = xasprintf("it needs job '%s'", task->awaited);

        explain_wait(engine, task, reason);
    }
    return !task->awaited;
}

static bool has_waited_too_long(struct engine *engine, struct task *task)
{
    long limit = task_queue_timeout(engine, task);

    if (limit == UNKNOWN || !task->waiting_since || clock_now() - task->waiting_since <= limit)
        return false;
    const char *why = text_or(engine->busy_reason, task->result->reason);
    AUTO_FREE char *reason =
        xasprintf("Slurm did not take the job within the queue time-out of %s%s%s",
                  duration_text((double)limit).text, why ? ": " : "", text_or(why, ""));
    task_abandon(engine, task, VERDICT_INFRASTRUCTURE, EXIT_INFRASTRUCTURE, reason, NULL);
    return true;
}

/* It was there for the jobs that this one needs, so the cluster is not at fault. */
static bool has_lost_workspace(struct engine *engine, struct task *task)
{
    AUTO_FREE char *workspace = run_workspace(engine->run, task->job);
    AUTO_CLOSE int fd = task->job->needs.count ? open(workspace, O_RDONLY | O_CLOEXEC) : -1;

    if (!task->job->needs.count || fd >= 0 || errno != ENOENT)
        return false;
    task_abandon(engine, task, VERDICT_FAILED, EXIT_EXPECTATION,
                 "the workspace was removed while the jobs that it needs ran", NULL);
    return true;
}

/* Returns the script once the attempt is ours; NULL if it is another's, or cannot be written. */
static char *claim_attempt(struct engine *engine, struct task *task, const struct intent *intent)
{
    struct attempt *attempt = &task->attempt;
    AUTO_FREE char *steps = path_join(attempt->folder, ATTEMPT_STEPS);
    AUTO_FREE char *out = path_join(attempt->folder, ATTEMPT_OUT);
    AUTO_FREE char *script_path = path_join(attempt->folder, ATTEMPT_SCRIPT);
    AUTO_FREE char *records = path_join(attempt->folder, ATTEMPT_RECORDS);
    AUTO_FREE char *intent_path = path_join(attempt->folder, ATTEMPT_INTENT);
    AUTO_FREE char *script = engine_script(engine->run, task->job, attempt->folder);
    struct error err;
    int won = -1;

    if (dir_make(steps, 0700, &err) == 0 && dir_make(out, 0700, &err) == 0)
        won = shape_claim(&intent_shape, intent, intent_path, &err);
    /* With no records yet, NFS would remember that long after the job has written them. */
    if (won > 0 &&
        (file_replace(script_path, script, &err) < 0 || file_claim(records, "", &err) < 0))
        won = -1;
    if (won == 0)
        dir_refresh(attempt->folder);
    if (won < 0) {
        task_abandon(engine, task, VERDICT_INFRASTRUCTURE, EXIT_INFRASTRUCTURE, err.text, NULL);
        return NULL;
    }
    task_load(engine, task);
    return won && attempt_is_live(attempt) && text_same(attempt->intent.name, intent->name)
               ? STEAL(script)
               : NULL;
}

static void take_complaint(struct attempt *attempt, enum sbatch_answer answer, const char *text)
{
    attempt->answer = answer;
    attempt->complaint = text_line(text, 900);
    attempt_enter(attempt, PHASE_UNSURE);
}

static void take_answer(struct engine *engine, struct task *task, enum sbatch_answer answer,
                        const struct sbatch_job *job, const char *complaint)
{
    struct attempt *attempt = &task->attempt;

    if (answer == SBATCH_QUEUED) {
        locate_set(engine, attempt, job->cluster);
        mark_set(attempt->folder, ATTEMPT_QUEUED, job->id);
        attempt_set_id(attempt, xstrdup(job->id));
        task_update_result(engine, task);
        return;
    }
    /* This process may be gone before Slurm can be asked. */
    AUTO_FREE char *mark = xasprintf("%s %s", answer_words[answer], complaint);
    mark_set(attempt->folder, ATTEMPT_ANSWER, mark);
    take_complaint(attempt, answer, complaint);
}

static bool is_anything_live(const struct engine *engine)
{
    EACH_TASK (task, engine)
        if (attempt_is_live(&task->attempt))
            return true;
    return false;
}

static void submit(struct engine *engine, struct task *task, struct task *partner)
{
    const struct run *run = engine->run;
    AUTO_FREE char *name = names_slurm_job(task->job, run->id);
    AUTO_FREE char *identity = process_identity();
    AUTO(strv) struct strv avoid = {0};
    AUTO(strmap) struct strmap env = {0};
    struct error err = {0};

    if (has_lost_workspace(engine, task))
        return;
    if (run_environment_load(run, &env, &err) < 0) {
        task_abandon(engine, task, VERDICT_INFRASTRUCTURE, EXIT_INFRASTRUCTURE, err.text, NULL);
        return;
    }
    if (!task->takes_any_node) {
        strv_extend(&avoid, &task->avoid);
        nodes_avoided(run, task->job, engine->site->avoid_failed_nodes, &avoid);
    }
    bool alone = !is_anything_live(engine);
    if (alone)
        engine->backoff_start = clock_now();
    struct intent intent = {name, identity, avoid.count > 0};
    AUTO_FREE char *script = claim_attempt(engine, task, &intent);
    if (!script)
        return;
    AUTO_FREE char *second = partner ? claim_attempt(engine, partner, &intent) : NULL;
    AUTO_FREE char *path =
        path_join(task->attempt.folder, second ? ATTEMPT_PAIR_SCRIPT : ATTEMPT_SCRIPT);
    AUTO_FREE char *log = path_join(task->attempt.folder, ATTEMPT_SLURM_LOG);
    AUTO_FREE char *workspace = run_workspace(run, task->job);
    AUTO_FREE char *pair = second ? script_pair(script, second) : NULL;
    AUTO(sbatch_job) struct sbatch_job job = {0};
    struct sbatch_request request = {name,   path,       log, workspace, &task->job->slurm,
                                     &avoid, .env = &env};
    enum sbatch_answer answer = SBATCH_UNCLEAR;

    request.busy_words = &engine->site->submit_busy;
    if (second)
        mark_set(partner->attempt.folder, ATTEMPT_PAIRED,
                 path_below(task->attempt.folder, run->folder));
    /* While a job of our own is in Slurm, a limit may well clear. */
    if (!pair || file_replace(path, pair, &err) == 0)
        answer = alone ? allocation_submit(engine->cluster, &request, &job, &err)
                       : sbatch_submit(&request, &job, &err);
    take_answer(engine, task, answer, &job, err.text);
    if (second)
        take_answer(engine, partner, answer, &job, err.text);
    if (answer == SBATCH_QUEUED) {
        engine->busy_pause = 0;
        replace(&engine->busy_reason, NULL);
    }
}

/* While sbatch's last answer is in doubt, another call would most likely only add to that. */
static bool is_any_unsure(const struct engine *engine)
{
    EACH_TASK (task, engine)
        if (attempt_is_live(&task->attempt) && !task->attempt.id)
            return true;
    return false;
}

static struct task *partner_of(const struct engine *engine, const struct task *task)
{
    EACH_TASK (other, engine)
        if (task->job->partner && text_same(other->job->name, task->job->partner))
            return other->result->state == STATE_FINISHED ? NULL : other;
    return NULL;
}

/* The time spent behind other runs' jobs is time in a queue too. */
static void wait_for_room(struct engine *engine, struct task *task)
{
    AUTO_FREE char *reason = xasprintf("your runs have as many jobs in Slurm as the site's "
                                       "limits.jobs allows (%ld)",
                                       engine->site->limits.jobs);

    if (!task->waiting_since)
        task->waiting_since = engine->job_limit.alone_since;
    explain_wait(engine, task, reason);
}

bool submit_ready(struct engine *engine)
{
    AUTO_FREE bool *ready = xcalloc(engine->count, sizeof(*ready));
    AUTO(lock) struct lock lock = {0};
    bool counted = false;
    long room = 0;
    unsigned version = engine->version;
    int signals = signals_count();

    needs_settle(engine);
    EACH_TASK (task, engine)
        if (task_is_waiting(task) && !fail_fast_ends(engine, task))
            ready[task->index] = are_needs_met(engine, task) && !has_waited_too_long(engine, task);
    prepare_tasks(engine, ready);
    /* One of them may have ended red without Slurm. */
    const struct task *red = engine->first_red;
    fail_fast_look(engine);
    if (engine->first_red != red)
        return true;

    double pause_at = clock_now() + 0.5; /* to read records in between */
    EACH_TASK (task, engine) {
        if (task->preparation.wait)
            explain_wait(engine, task, task->preparation.wait);
        if (!ready[task->index] || !task_is_waiting(task))
            continue;
        struct task *partner = task->job->partner ? partner_of(engine, task) : NULL;
        if (signals_count() != signals || clock_now() > pause_at)
            return true;
        if (clock_now() < engine->busy_until) {
            explain_wait(engine, task, engine->busy_reason);
        } else if (task->job->max_parallel != UNKNOWN &&
                   task->set->occupied >= task->job->max_parallel) {
            explain_wait(engine, task, "max-parallel jobs are queued or running");
        } else if ((!partner || ready[partner->index]) && !is_any_unsure(engine)) {
            room = counted ? room : job_limit_room(engine, &lock);
            counted = true;
            if (!task_is_waiting(task))
                continue;
            if (room <= 0) {
                wait_for_room(engine, task);
                continue;
            }
            submit(engine, task, partner);
            task->set->occupied++;
            room--;
        }
    }
    return engine->version != version;
}

static bool is_submitter_done(const struct attempt *attempt)
{
    enum liveness liveness = process_liveness(text_or(attempt->intent.owner, ""));

    return liveness == PROCESS_GONE || clock_now() - attempt->submitted_at > FOREIGN_PATIENCE;
}

static const char *advice(const char *complaint)
{
    if (strstr(complaint, "node configuration is not available"))
        return "; ask for less, or choose a partition that has it with -p";
    if (strstr(complaint, "Invalid account"))
        return "; you have no allocation there: choose an account that has one with -A";
    return "";
}

static void give_up(struct engine *engine, struct task *task)
{
    const struct attempt *attempt = &task->attempt;
    AUTO(outcome) struct outcome outcome = {.next = NEXT_ANY_NODE};
    bool answered = attempt->complaint;

    if (answered && attempt->answer == SBATCH_BUSY) {
        outcome.next = NEXT_WAIT;
        engine->busy_pause = fmin(fmax(engine->busy_pause * 2, 1), 60);
        engine->busy_until =
            clock_now() + fmax(engine->busy_pause, engine->site->min_query_interval);
        replace(&engine->busy_reason,
                xasprintf("Slurm takes no more jobs for now: %s", attempt->complaint));
    } else if (!answered) { /* its submitter died, which says nothing about sbatch */
        outcome.next = NEXT_WAIT;
    } else if (attempt->answer == SBATCH_UNCLEAR && task->unclear + 1 < UNCLEAR_MAX) {
        outcome.next = NEXT_RESUBMIT;
    } else if (attempt->answer == SBATCH_UNCLEAR || !attempt->intent.avoids) {
        enum verdict verdict =
            attempt->answer == SBATCH_UNCLEAR ? VERDICT_INFRASTRUCTURE : VERDICT_REFUSED;
        AUTO_FREE char *reason = xasprintf("%s%s", attempt->complaint, advice(attempt->complaint));

        task_abandon(engine, task, verdict, verdict_exit_code(verdict), reason, NULL);
        return;
    }
    shape_init(&job_result_shape, &outcome.job);
    task_conclude(engine, task, &outcome);
}

void submit_look(struct engine *engine, struct task *task)
{
    struct attempt *attempt = &task->attempt;

    if (attempt->since[PHASE_UNSURE])
        return;
    task_load(engine, task);
    if (!attempt_is_live(attempt) || attempt->id)
        return;
    AUTO_FREE char *mark = mark_get(attempt->folder, ATTEMPT_ANSWER);
    char *text = mark;
    const char *word = strsep(&text, " ");
    for (enum sbatch_answer answer = SBATCH_UNCLEAR; word && answer <= SBATCH_REFUSED; answer++)
        if (text_same(word, answer_words[answer]))
            take_complaint(attempt, answer, text_or(text, "-"));
    if (!attempt->since[PHASE_UNSURE] && is_submitter_done(attempt))
        attempt_enter(attempt, PHASE_UNSURE);
}

void submit_resolve(struct engine *engine, struct task *task)
{
    struct attempt *attempt = &task->attempt;

    if (!attempt->since[PHASE_UNSURE])
        return;
    /* A clear "no" is believed even if Slurm cannot be asked; forbidding the start makes that safe.
     */
    bool clear = attempt->complaint && attempt->answer != SBATCH_UNCLEAR;
    bool busy = clear && attempt->answer == SBATCH_BUSY;
    if (!busy && (clear ? engine->asked_at : attempt->answered_at) < attempt->since[PHASE_UNSURE])
        return;
    attempt_forbid_start(attempt->folder);
    attempt_set_id(attempt, attempt_claimant(attempt->folder));
    if (attempt->id)
        task_update_result(engine, task);
    else
        give_up(engine, task);
}
