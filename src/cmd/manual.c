#include "cli/manual.h"
#include "base/dir.h"
#include "base/file.h"

static int write_page(const char *folder, const char *name, char *owned, struct error *err)
{
    AUTO_FREE char *text = owned;
    AUTO_FREE char *path = xasprintf("%s/%s.1", folder, name);

    return file_export_text(path, EXPORT_REPLACE, text, err);
}

static int run(const struct args *args, struct error *err)
{
    const char *folder = args->operands.items[0];

    if (dir_make(folder, 0777, err) < 0 ||
        write_page(folder, "slurm-ci", manual_overview(commands), err) < 0)
        return -1;
    for (const struct command *const *command = commands; *command; command++) {
        AUTO_FREE char *name = manual_name(*command);

        if (write_page(folder, name, manual_page(*command), err) < 0)
            return -1;
    }
    return 0;
}

const struct command manual_command = {
    .name = "manual",
    .summary = "write the manual pages into a folder",
    .usage = "DIR",
    .description = "Writes slurm-ci.1 and a page for each command into DIR. 'make install' has "
                   "done that already, unless the program was built for another machine.",
    .examples = "slurm-ci manual ~/.local/share/man/man1",
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};
