#include <stdio.h>

#include "cli/completion.h"

static int run(const struct args *args, struct error *err)
{
    AUTO_FREE char *script = completion_script(commands, args->operands.items[0], err);

    if (!script)
        return -1;
    fputs(script, stdout);
    return 0;
}

const struct command completion_command = {
    .name = "completion",
    .summary = "print the completions for bash or zsh",
    .usage = "bash|zsh",
    .description = "Prints a script that completes commands and options in that shell. "
                   "'make install' puts both where the shells look under the prefix.",
    .examples = "source <(slurm-ci completion bash)\n"
                "slurm-ci completion zsh > ~/.zfunc/_slurm-ci",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
