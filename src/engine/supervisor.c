/* A supervisor holds the lock of the job's `prepare` folder while it lives, and answers through
 * files alone. A copy is done when it is in place. Any other end is the mark `done`, which reads
 * "CODE REASON": CODE is an exit status or a verdict, and anything else the cluster's fault.
 *
 * One that is killed sets no mark, and the engine starts another. Each leaves a mark `keeper.N`
 * that names its keeper (see base/daemon.c), so the next knows how many have died, and whom to wait
 * for.
 */
#include "engine/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "archive/copy.h"
#include "base/clock.h"
#include "base/daemon.h"
#include "base/descendants.h"
#include "base/digest.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/heartbeat.h"
#include "base/install.h"
#include "base/lock.h"
#include "base/mark.h"
#include "base/process.h"
#include "base/random.h"
#include "base/signals.h"
#include "base/text.h"
#include "engine/cache_start.h"
#include "engine/engine.h"
#include "engine/lease.h"
#include "engine/verdict.h"
#include "engine/workspace_history.h"
#include "script/records.h"
#include "store/attempt.h"

enum {
    DEATHS_MAX = 3,
    TERM_GRACE = 2, /* between SIGTERM and SIGKILL */
};
static const double RUN_PAUSE = 1; /* between looks at the run's folder */
static const double SLOT_PAUSE = 0.25;
static const double PROCESS_PAUSE = 0.02;

const char *const supervisor_work_names[WORK_COUNT] = {"copy", "prepare"};

/* Format 1 prepares without a heartbeat, and may take hours. */
static const struct lock_rules lock_rules = {"owner.", .numbered = true, .patience = 120,
                                             .patience_without_heartbeat = 6 * 3600};

struct supervisor {
    const struct supervisor_order *order;
    const struct run *run;
    const struct job *job;
    char *folder;
    char *log;
    char *done; /* the text for that mark, once it is known */
    struct lock lock;
    struct lock slot;
    struct heartbeat *guard;
    char *cancel_reason; /* the guard's own while it runs */
};

static void supervisor_clear(struct supervisor *supervisor)
{
    lock_clear(&supervisor->slot);
    lock_clear(&supervisor->lock);
    free(supervisor->folder);
    free(supervisor->log);
    free(supervisor->done);
    free(supervisor->cancel_reason);
}

bool supervisor_is_alive(const char *folder)
{
    return lock_is_held(folder, &lock_rules);
}

void supervisor_set_verdict(const char *folder, enum verdict verdict, const char *reason)
{
    AUTO_FREE char *done = xasprintf("%s %s", verdict_word(verdict), reason);

    mark_set(folder, PREPARE_DONE, done);
}

/* Every process of the script inherits this, which is how its leftovers are known. */
static char *out_variable(const char *folder)
{
    return xasprintf("SLURM_CI_OUT=%s/" ATTEMPT_OUT, folder);
}

void supervisor_kill_leftovers(const char *folder)
{
    AUTO_FREE char *variable = out_variable(folder);
    AUTO_FREE char *log = path_join(folder, PREPARE_LOG);

    if (file_exists(log))
        descendants_kill_heirs(variable);
}

static bool is_done(const struct supervisor *supervisor)
{
    AUTO_FREE char *done = mark_get(supervisor->folder, PREPARE_DONE);

    return done;
}

static void say_in_log(const struct supervisor *supervisor, const char *text)
{
    AUTO_CLOSE int fd = open(supervisor->log, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);

    if (fd >= 0)
        dprintf(fd, "slurm-ci: %s\n", text);
}

/* A file server that does not answer has removed nothing. */
static bool is_run_removed(const struct run *run)
{
    AUTO_FREE char *spec = run_path(run, RUN_SPEC);

    return access(spec, F_OK) < 0 && (errno == ENOENT || errno == ESTALE);
}

/* Asks the main thread to stop once its work is wanted no more. */
static void guard(void *context)
{
    struct supervisor *supervisor = context;
    const struct run *run = supervisor->run;

    dir_refresh(run->folder);
    dir_refresh(supervisor->folder);
    if (!supervisor->cancel_reason)
        supervisor->cancel_reason = run_cancel_reason(run);
    if (!supervisor->cancel_reason && lease_has_expired(run))
        supervisor->cancel_reason = xstrdup(LEASE_EXPIRED);
    if (supervisor->cancel_reason || is_done(supervisor) || is_run_removed(run) ||
        run_is_finished(run) || lock_is_lost(&supervisor->lock))
        kill(getpid(), SIGTERM);
}

static char *keeper_mark(long number)
{
    return xasprintf(PREPARE_KEEPER "%ld", number);
}

/* Returns how many supervisors have died here, once their processes are gone. */
static long outlive_the_dead(const struct supervisor *supervisor)
{
    for (long deaths = 0;; deaths++) {
        AUTO_FREE char *name = keeper_mark(deaths + 1);
        AUTO_FREE char *keeper = mark_get(supervisor->folder, name);

        if (!keeper) {
            supervisor_kill_leftovers(supervisor->folder);
            return deaths;
        }
        while (process_liveness(keeper) == PROCESS_ALIVE && !signals_count())
            clock_sleep(PROCESS_PAUSE);
    }
}

/* Returns as lock_take() does. */
static int try_slots(struct supervisor *supervisor, struct error *err)
{
    const struct supervisor_order *order = supervisor->order;
    AUTO_FREE char *folder = store_path(&order->run->store, STORE_SLOTS);
    AUTO_FREE char *repository = digest_of(text_or(order->run->spec.origin.repository, ""));
    int taken = dir_make(folder, 0700, err);

    for (long number = 1; taken == 0 && number <= order->slots; number++) {
        AUTO_FREE char *name =
            xasprintf("%.16s.%s.%ld", repository, supervisor_work_names[order->work], number);
        struct lock_rules rules = {name, .patience = lock_rules.patience};

        if (!lock_is_held(folder, &rules))
            taken = lock_take(&supervisor->slot, folder, &rules, err);
    }
    return taken;
}

static int await_slot(struct supervisor *supervisor, struct error *err)
{
    int taken = try_slots(supervisor, err);

    if (taken == 0 && supervisor->order->work == WORK_SCRIPT)
        say_in_log(supervisor, "waiting for another 'prepare' to end (limits.prepares)");
    while (taken == 0 && !signals_count()) {
        clock_sleep(SLOT_PAUSE);
        taken = try_slots(supervisor, err);
    }
    if (signals_count())
        return fail_as(err, ERROR_STOPPED, "stopped");
    return taken < 0 ? -1 : 0;
}

/* A lasting workspace is missing where none of the jobs in it has come to run. */
static char *source_of(const struct run *run, const struct job *job)
{
    AUTO_FREE char *link = job->copy_of ? run_copy_path(run, job->copy_of) : NULL;
    AUTO_FREE char *lasting = link ? file_link_text(link) : NULL;

    if (job->side)
        return run_copy_path(run, side_names[job->side]);
    return xstrdup(text_or(lasting, run->spec.workspace));
}

static int copy_workspace(const struct run *run, const struct job *job, struct error *err)
{
    AUTO_FREE char *target = run_workspace(run, job);
    AUTO_FREE char *source = source_of(run, job);

    if (file_exists(target))
        return 0;
    if (job->lasting)
        return cache_start(run, job, source, err);
    AUTO_FREE char *unique = random_token(8);
    AUTO_FREE char *draft = run_path(run, RUN_COPIES "/.draft-%s", unique);
    AUTO_FREE char *copies = path_folder(target);
    int copied =
        dir_make(copies, 0700, err) < 0 ? -1 : tree_copy(source, draft, run->store.home, err);

    if (copied == 0)
        copied = workspace_history_add(run, source, draft, err);
    if (copied == 0 && rename(draft, target) < 0 && !file_exists(target))
        copied = fail_errno(err, "cannot make '%s'", target);
    dir_remove(draft, NULL);
    return copied;
}

/* Unlike a job, this may need the host's way to the network. */
static void network_environment(struct strv *env)
{
    static const char *const prefixes[] = {
        "http_proxy=",         "https_proxy=",      "no_proxy=", "all_proxy=", "SSL_CERT_",
        "APPTAINER_CACHEDIR=", "APPTAINER_TMPDIR=", "TMPDIR=",   "PATH=",
    };

    for (char **variable = environ; *variable; variable++)
        for (size_t i = 0; i < COUNT_OF(prefixes); i++)
            if (strncasecmp(*variable, prefixes[i], strlen(prefixes[i])) == 0)
                strv_push(env, *variable);
    strv_push(env, "CI=true");
}

static pid_t start_script(const struct supervisor *supervisor, struct error *err)
{
    const char *folder = supervisor->folder;
    AUTO_FREE char *script = engine_script(supervisor->run, supervisor->job, folder);
    AUTO_FREE char *path = path_join(folder, ATTEMPT_SCRIPT);
    AUTO_FREE char *steps = path_join(folder, ATTEMPT_STEPS);
    AUTO_FREE char *out = path_join(folder, ATTEMPT_OUT);
    AUTO_FREE char *variable = out_variable(folder);
    AUTO_FREE char *workspace = run_workspace(supervisor->run, supervisor->job);
    AUTO(process) struct process process = {.folder = workspace};

    if (dir_make(steps, 0700, err) < 0 || dir_make(out, 0700, err) < 0 ||
        file_replace(path, script, err) < 0)
        return -1;
    strv_push_all(&process.argv, "bash", path, "prepare", NULL);
    network_environment(&process.env);
    strv_push(&process.env, variable);
    descendants_adopt_orphans();
    return process_start(&process, supervisor->log, err);
}

/* The script's status, or -1 while it runs. Also buries the orphans that have come to us. */
static int script_status(pid_t script)
{
    int status;
    pid_t ended;

    while ((ended = waitpid(-1, &status, WNOHANG)) > 0)
        if (ended == script)
            return process_status(status);
    return -1;
}

/* The text for `done` if the script has gone past a limit, or NULL. */
static char *broken_limit(const struct supervisor *supervisor, double seconds)
{
    long timeout = supervisor->job->prepare_timeout;
    struct stat log;

    if (timeout > 0 && seconds > (double)timeout)
        return xasprintf("%s 'prepare' did not finish within its prepare-timeout of %s",
                         verdict_word(VERDICT_TIMEOUT), duration_text((double)timeout).text);
    if (stat(supervisor->log, &log) == 0 && log.st_size > run_log_limit(supervisor->run))
        return xasprintf("%s 'prepare' wrote more output than the site file's 'limits.log' allows",
                         verdict_word(VERDICT_FAILED));
    return NULL;
}

/* What a script that ends by itself leaves in the background stays, as a cache's server may. */
static int run_script(struct supervisor *supervisor, struct error *err)
{
    AUTO_FREE char *path = path_join(supervisor->folder, ATTEMPT_RECORDS);
    AUTO(records) struct records records = {0};
    double start = clock_now();
    pid_t script = start_script(supervisor, err);
    int status;

    if (script < 0)
        return -1;
    while ((status = script_status(script)) < 0 && !signals_count() &&
           !(supervisor->done = broken_limit(supervisor, clock_now() - start)))
        clock_sleep(PROCESS_PAUSE);
    if (status < 0 || signals_count()) {
        descendants_end(script, TERM_GRACE);
        return fail_as(err, ERROR_STOPPED, "stopped");
    }
    records_init(&records, 0);
    records_read(&records, path);
    if (records.fault)
        return fail(err, "%s", records.fault);
    if (status && records.unprepared)
        supervisor->done = xasprintf("%d %s", status, records.unprepared);
    else
        supervisor->done = xasprintf("%d 'prepare' exited with %d", status, status);
    return 0;
}

static int do_work(struct supervisor *supervisor, const char *keeper, struct error *err)
{
    long deaths = outlive_the_dead(supervisor);
    AUTO_FREE char *name = keeper_mark(deaths + 1);
    AUTO_FREE char *mark = path_join(supervisor->folder, name);

    if (deaths >= DEATHS_MAX)
        return fail(err, "the process that prepares the job was killed %ld times", deaths);
    if (!mark_set(supervisor->folder, name, keeper))
        return fail_errno(err, "cannot write '%s'", mark);
    if (deaths && supervisor->order->work == WORK_SCRIPT)
        say_in_log(supervisor, "'prepare' was cut short, and starts again");
    if (await_slot(supervisor, err) < 0)
        return -1;
    if (supervisor->order->work == WORK_SCRIPT)
        return run_script(supervisor, err);
    if (copy_workspace(supervisor->run, supervisor->job, err) < 0)
        return -1;
    unlink(mark);
    return 0;
}

static int supervise(struct daemon *daemon, void *context, struct error *err)
{
    const struct supervisor_order *order = context;
    AUTO(supervisor)
    struct supervisor supervisor = {order, order->run,
                                    &order->run->spec.plan.jobs.items[order->job],
                                    .folder = attempt_prepare_folder(order->run, order->job)};
    const char *folder = supervisor.folder;

    prctl(PR_SET_NAME, "slurm-ci");
    signals_catch();
    supervisor.log = path_join(folder, PREPARE_LOG);
    int taken = dir_make(folder, 0700, err) < 0
                    ? -1
                    : lock_take(&supervisor.lock, folder, &lock_rules, err);
    if (taken < 0)
        return -1;
    daemon_ready(daemon);
    if (taken == 0 || is_done(&supervisor))
        return 0;

    guard(&supervisor);
    supervisor.guard = heartbeat_start(RUN_PAUSE, guard, &supervisor);
    int status = do_work(&supervisor, daemon->keeper, err);
    heartbeat_stop(supervisor.guard);
    if (is_run_removed(order->run) || lock_is_lost(&supervisor.lock))
        return 0;
    if (supervisor.done)
        mark_set(folder, PREPARE_DONE, supervisor.done);
    else if (supervisor.cancel_reason)
        supervisor_set_verdict(folder, VERDICT_CANCELLED, supervisor.cancel_reason);
    else if (status < 0 && err->kind != ERROR_STOPPED)
        supervisor_set_verdict(folder, VERDICT_INFRASTRUCTURE, err->text);
    return 0;
}

int supervisor_main(struct supervisor_order *order, struct error *err)
{
    return daemon_start(supervise, order, err);
}

void supervisor_own_program(struct process *process)
{
    /* The file at our path may be another release by now. */
    process->program = "/proc/self/exe";
    strv_push_owned(&process->argv, install_program());
    /* At the end of its job, GitHub's runner kills all that has this variable. */
    for (char **variable = environ; *variable; variable++)
        if (!text_starts(*variable, "RUNNER_TRACKING_ID="))
            strv_push(&process->env, *variable);
}

int supervisor_start(const struct supervisor_order *order, struct error *err)
{
    AUTO(process) struct process process = {0};

    supervisor_own_program(&process);
    strv_push_all(&process.argv, SUPERVISOR_COMMAND, order->run->store.home, order->run->id, NULL);
    strv_pushf(&process.argv, "%zu", order->job);
    strv_push(&process.argv, supervisor_work_names[order->work]);
    strv_pushf(&process.argv, "%ld", order->slots);
    return process_check(&process, err) < 0 ? fail_context(err, "cannot prepare the job") : 0;
}
