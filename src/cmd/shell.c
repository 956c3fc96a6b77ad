#include "launch/shell.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/command.h"
#include "cmd/ssh_option.h"
#include "remote/near_shell.h"

enum {
    LEASE_DEFAULT = 120
};

static const struct option_spec options[] = {
    {"step", 0, OPTION_TEXT, "NAME", "be like this step (default: the one that failed)"},
    {"time", 't', OPTION_TEXT, "TIME", "the time limit (default: the job's)"},
    {"env", 0, OPTION_TEXT, "NAME[=VALUE]", "give the shell this variable; may be repeated"},
    {"srun", 0, OPTION_FLAG, NULL, "run COMMAND once for each task, as 'launch: srun' does"},
    {"lease", 0, OPTION_DURATION, "DURATION",
     "how long the allocation outlives this host (default: 2m)"},
    {0},
};

static int read_request(struct shell_request *request, const struct args *args, struct error *err)
{
    bool interactive = !args->command.count;

    request->run = xstrdup(args->operands.items[0]);
    request->job = xstrdup(args->operands.items[1]);
    request->step = xstrdup(args_text(args, "step"));
    request->time = xstrdup(args_text(args, "time"));
    request->srun = args_has(args, "srun");
    request->lease = args_number(args, "lease", LEASE_DEFAULT);
    args_list(args, "env", &request->env);
    strv_extend(&request->command, &args->command);
    /* A terminal would mix a command's two streams, and change its line ends. */
    if (isatty(STDIN_FILENO) && (interactive || (isatty(STDOUT_FILENO) && isatty(STDERR_FILENO))))
        request->terminal = xstrdup(text_or(getenv("TERM"), "dumb"));
    if (request->lease < 1)
        return fail(err, "--lease must be at least 1s");
    if (interactive && request->srun)
        return fail(err, "--srun needs a command, after '--'");
    if (interactive && !request->terminal)
        return fail(err, "a shell needs a terminal; without one, give a command after '--'");
    return 0;
}

static int run_shell(const struct args *args, struct error *err)
{
    AUTO(shell_request) struct shell_request request = {0};
    AUTO(context) struct context context = {0};

    if (read_request(&request, args, err) < 0)
        return -1;
    if (ssh_destination(args))
        return near_shell(ssh_destination(args), &request, err);
    return context_load(&context, err) < 0 ? -1 : shell_open(&context, &request, err);
}

const struct command shell_command = {
    .name = "shell",
    .summary = "open a shell on a node, where a job failed",
    .usage = "[OPTIONS] RUN [JOB] [-- COMMAND [ARG...]]",
    .description =
        "Asks Slurm for an allocation like that of JOB (by default the first red one), and starts "
        "bash there: in the job's workspace, with the modules, variables and container of its "
        "step. With COMMAND it runs that instead, needs no terminal, and exits with its status. "
        "The allocation is freed at the end.\n"
        "RUN is an id, a unique prefix of one, or 'last'.",
    .examples = "slurm-ci shell last\n"
                "slurm-ci shell last test --step build -t 1h\n"
                "slurm-ci shell last -- ctest --test-dir build --rerun-failed",
    .groups = {{"Options", options}, {"Over ssh", ssh_options}},
    .min_operands = 1,
    .max_operands = 2,
    .takes_command = true,
    .run = run_shell,
};
