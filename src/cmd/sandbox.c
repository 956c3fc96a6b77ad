#include "sandbox/sandbox.h"
#include "cli/command.h"
#include "cli/say.h"

static const struct option_spec options[] = {
    {"nodes", 0, OPTION_COUNT, "N", "nodes in the v100 partition (default 2; 1 with --real-gpus)"},
    {"gpus", 0, OPTION_COUNT, "N", "GPUs on each of them (default 4; all with --real-gpus)"},
    {"real-gpus", 0, OPTION_FLAG, NULL, "use this machine's NVIDIA GPUs instead of stand-ins"},
    {"accounting", 0, OPTION_FLAG, NULL, "also run slurmdbd on a private MariaDB"},
    {"conf", 0, OPTION_TEXT, "LINE", "add a line to slurm.conf; the last one for a key wins"},
    {0},
};

static int run(const struct args *args, struct error *err)
{
    AUTO(sandbox_options)
    struct sandbox_options wanted = {
        .nodes = args_number(args, "nodes", UNKNOWN),
        .gpus = args_number(args, "gpus", UNKNOWN),
        .real_gpus = args_has(args, "real-gpus"),
        .accounting = args_has(args, "accounting"),
        .notifier = say_notifier,
    };

    if (args->command.count == 0)
        return fail(err, "the sandbox needs a command to run, as in 'slurm-ci sandbox -- bash'");
    args_list(args, "conf", &wanted.conf);
    return sandbox_run(&wanted, &args->command, err);
}

const struct command sandbox_command = {
    .name = "sandbox",
    .summary = "run a command inside a throwaway Slurm cluster",
    .usage = "[OPTIONS] -- COMMAND [ARG...]",
    .description =
        "Starts a real Slurm cluster on this machine, owned by you and listening on loopback, "
        "runs COMMAND with Slurm's programs pointed at it, and exits with COMMAND's status. The "
        "cluster and all its processes are gone when COMMAND ends.\n"
        "The partition 'cpu', the default, has the nodes cpu1 and cpu2. The partition 'v100' has "
        "gpu1, gpu2 and so on; its GPUs are stand-ins unless you ask for the real ones.",
    .examples = "slurm-ci sandbox -- slurm-ci submit -p v100 --gpus-per-node 4 -- ctest\n"
                "slurm-ci sandbox --nodes 8 -- bash\n"
                "slurm-ci sandbox --conf 'PartitionName=v100 MaxTime=30' -- sinfo",
    .groups = {{"Options", options}},
    .takes_command = true,
    .run = run,
};
