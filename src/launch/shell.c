/* The allocation comes from sbatch, so that a site's wrapper sees the options that the job had. Its
 * script only holds it (templates/job-shell.sh), and we enter it with an srun that asks for
 * nothing.
 *
 * It ends when we cancel the shell's run. If we are killed, a background process does that; if the
 * host dies, the lease runs out. */
#include "launch/shell.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/daemon.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/process.h"
#include "base/text.h"
#include "cli/say.h"
#include "engine/engine.h"
#include "engine/lease.h"
#include "launch/shell_output.h"
#include "launch/shell_run.h"
#include "store/attempt.h"
#include "watch/progress.h"

#define ENDED "the shell has ended"

static const double LOOK_PAUSE = 0.1;
/* For the job's script to record why srun has ended, if Slurm is the cause. */
static const double SIGN_PATIENCE = 2;

struct shell {
    struct context *context;
    const struct shell_request *request;
    struct run run;
    struct engine *engine;
    char *owner; /* the identity of the process that has the streams */
};

static void shell_clear(struct shell *shell)
{
    engine_destroy(shell->engine);
    run_clear(&shell->run);
    free(shell->owner);
}

static void start_engine(struct shell *shell)
{
    shell->engine = engine_create(&shell->run, &shell->context->site, &shell->context->cluster,
                                  &(struct engine_hooks){say_notifier});
}

static const struct job_result *job_of(const struct shell *shell)
{
    return engine_result(shell->engine)->jobs.items;
}

static bool is_over(const struct shell *shell)
{
    return job_of(shell)->state == STATE_FINISHED;
}

/* Or UNKNOWN. */
static long status_of(const struct shell *shell)
{
    return job_of(shell)->steps.count ? job_of(shell)->steps.items->exit_code : UNKNOWN;
}

/* A terminal can go without a signal, as under nohup. */
static bool is_unwanted(const struct shell *shell)
{
    struct pollfd terminal = {.fd = STDIN_FILENO};

    return signals_count() || (shell->request->terminal && poll(&terminal, 1, 0) > 0);
}

static void step(struct shell *shell)
{
    double pause = engine_step(shell->engine);

    if (pause > 0 && isfinite(pause))
        clock_sleep(fmin(pause, 1));
}

/* Nothing of it is worth keeping but its cost, which the history has. */
static void end_run(struct shell *shell)
{
    engine_cancel(shell->engine, ENDED);
    while (engine_result(shell->engine)->state != STATE_FINISHED)
        step(shell);
    AUTO_FREE char *reason = run_cancel_reason(&shell->run);
    if (text_same(reason, ENDED)) /* else whoever has cancelled it may be reading it */
        run_remove(&shell->run.store, shell->run.id, NULL);
    else
        run_deactivate(&shell->run);
}

static int outlive_owner(struct daemon *daemon, void *context, struct error *err)
{
    struct shell *shell = context;
    AUTO_FREE char *spec = run_path(&shell->run, RUN_SPEC);

    (void)err;
    prctl(PR_SET_NAME, "shell-keeper");
    daemon_ready(daemon);
    while (process_liveness(shell->owner) == PROCESS_ALIVE)
        clock_sleep(0.5);
    if (file_exists(spec) && !run_is_finished(&shell->run)) {
        start_engine(shell);
        end_run(shell);
    }
    return 0;
}

/* Returns whether the allocation is ready to be entered. */
static bool await_allocation(struct shell *shell)
{
    struct log_follower *display = log_follower_open(&shell->run.spec.masked, false, LOOK_PAUSE);
    AUTO(progress) struct progress progress = {0};
    bool ready = false;
    unsigned version = 0;
    double shown_at = 0;

    while (!ready && !is_over(shell) && !is_unwanted(shell)) {
        step(shell);
        if (version != engine_version(shell->engine) || clock_now() - shown_at >= 1) {
            progress_show(&progress, display, engine_result(shell->engine));
            version = engine_version(shell->engine);
            shown_at = clock_now();
        }
        const struct job_result *job = job_of(shell);
        ready = job->state == STATE_RUNNING && !isnan(job->steps.items->started);
    }
    log_follower_status(display, NULL);
    log_follower_close(display);
    return ready && !is_unwanted(shell);
}

static void srun_command(const struct shell *shell, const char *srun, struct strv *argv)
{
    const struct slurm_result *slurm = &job_of(shell)->slurm;
    AUTO(strv) struct strv attempts = {0};

    attempt_numbers(&shell->run, 0, &attempts);
    long latest = attempts.count ? text_count(attempts.items[attempts.count - 1]) : 1;
    AUTO_FREE char *folder = attempt_folder(&shell->run, 0, latest);
    strv_push(argv, "/bin/bash");
    strv_push_owned(argv, path_join(folder, ATTEMPT_SCRIPT));
    strv_push_all(argv, "shell", "srun", shell->request->terminal ? "1" : "",
                  shell->request->command.count ? "" : "1", srun, NULL);
    strv_pushf(argv, "--jobid=%s", slurm->id);
    if (slurm->cluster)
        strv_pushf(argv, "--clusters=%s", slurm->cluster);
}

/* Unlike our other children it has our streams, and stays in the terminal's process group. */
static pid_t start_srun(const struct shell *shell, const char *srun, struct shell_output *output)
{
    AUTO(strv) struct strv argv = {0};
    AUTO(strv) struct strv env = {0};

    srun_command(shell, srun, &argv);
    strv_pushf(&env, "TERM=%s", text_or(shell->request->terminal, "dumb"));
    pid_t pid = fork();
    shell_output_connect(output, pid);
    if (pid != 0)
        return pid;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGPIPE, SIG_DFL);
    if (chdir(shell->run.spec.workspace) == 0)
        execve(argv.items[0], argv.items, env.items);
    _exit(127);
}

/* Returns srun's status. */
static int run_srun(struct shell *shell, const char *srun)
{
    struct termios modes;
    bool has_modes = shell->request->terminal && tcgetattr(STDIN_FILENO, &modes) == 0;
    AUTO(shell_output) struct shell_output output;
    int opened = shell_output_open(&output, &shell->run.spec.masked, shell->request->terminal);
    pid_t pid = opened < 0 ? -1 : start_srun(shell, srun, &output);
    double due = 0;
    int status = 0;

    if (pid < 0)
        return EXIT_INFRASTRUCTURE;
    while (waitpid(pid, &status, WNOHANG) == 0) {
        if (is_unwanted(shell) || (is_over(shell) && status_of(shell) == UNKNOWN)) {
            kill(pid, SIGKILL);
        } else if (clock_now() > due) {
            engine_step(shell->engine);
            due = clock_now() + 1;
        }
        shell_output_pass(&output, LOOK_PAUSE / 2);
    }
    if (has_modes && WIFSIGNALED(status))
        tcsetattr(STDIN_FILENO, TCSANOW, &modes);
    return process_status(status);
}

/* srun's own status says little: it is 0 after some faults of a node. */
static void await_outcome(struct shell *shell, int srun_status)
{
    double deadline =
        clock_now() + (srun_status ? SIGN_PATIENCE : (double)shell->run.spec.file_delay);

    engine_look(shell->engine);
    long status = status_of(shell);
    if (is_unwanted(shell) || (status != UNKNOWN && status != 128 + SIGTERM))
        return;
    engine_ask(shell->engine);
    while (!is_over(shell) && !is_unwanted(shell)) {
        const char *state = job_of(shell)->slurm.state;
        bool goes_on = !state || text_same(state, "RUNNING");

        if (goes_on && (status_of(shell) != UNKNOWN || clock_now() > deadline))
            return;
        step(shell);
    }
}

/* Returns the status to exit with, and says why unless that is the command's own. */
static int conclude(const struct shell *shell)
{
    const struct job_result *job = job_of(shell);
    long status = status_of(shell);

    if (is_unwanted(shell)) {
        say("giving up the shell's place in Slurm");
        return EXIT_CANCELLED;
    }
    if (status != UNKNOWN && (status != 128 + SIGTERM || !is_over(shell)))
        return (int)status;
    if (is_over(shell)) {
        say("%s: %s", job->attempts.count ? ENDED : "there is no shell", job->reason);
        return job->exit_code > 0 ? (int)job->exit_code : EXIT_INFRASTRUCTURE;
    }
    say("srun could not enter Slurm job %s, or lost it; 'shell' needs 'srun --jobid' to work "
        "from this host",
        job->slurm.id);
    return EXIT_INFRASTRUCTURE;
}

static void introduce(const struct shell_origin *origin)
{
    say("asking for an allocation like that of job '%s' in run %s, for step '%s'",
        origin->job->name, origin->run.id, origin->step->name);
    if (origin->result.state != STATE_FINISHED)
        say("that run goes on, so its other jobs may see what you change in the workspace");
}

int shell_open(struct context *context, const struct shell_request *request, struct error *err)
{
    AUTO(shell_origin) struct shell_origin origin = {0};
    AUTO(shell) struct shell shell = {context, request, .owner = process_identity()};
    AUTO_FREE char *srun = process_find("srun");

    signals_catch();
    if (shell_origin_find(&origin, context, request, err) < 0 || cluster_present(err) < 0)
        return -1;
    if (!srun)
        return fail(err, "cannot find 'srun', with which a shell enters its allocation");
    if (shell_run_create(&shell.run, context, &origin, request, err) < 0)
        return signals_count() ? EXIT_CANCELLED : -1;
    if (daemon_start(outlive_owner, &shell, err) < 0) {
        run_remove(&context->store, shell.run.id, NULL);
        return -1;
    }
    introduce(&origin);
    struct lease *lease = lease_hold(&shell.run);
    start_engine(&shell);
    if (await_allocation(&shell))
        await_outcome(&shell, run_srun(&shell, srun));
    int status = conclude(&shell);
    lease_release(lease);
    end_run(&shell);
    return status;
}
