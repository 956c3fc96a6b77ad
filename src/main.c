#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/text.h"
#include "cli/help.h"
#include "cli/say.h"
#include "config.h"
#include "result/verdict.h"

/* clang-format off */
#define EACH_COMMAND(X) \
    X(submit) \
    X(wait) \
    X(status) \
    X(logs) \
    X(cancel) \
    X(rerun) \
    X(shell) \
    X(artifacts_list) \
    X(artifacts_download) \
    X(artifacts_upload) \
    X(nightly) \
    X(poll) \
    X(compare) \
    X(report) \
    X(init) \
    X(check) \
    X(doctor) \
    X(gc) \
    X(sandbox) \
    X(serve) \
    X(completion) \
    X(manual) \
    /* end */
/* clang-format on */

#define DECLARE(name) extern const struct command name##_command;
#define LIST(name) &name##_command,
EACH_COMMAND(DECLARE)
const struct command *const commands[] = {EACH_COMMAND(LIST) NULL};
/* In neither the help, the manual nor the completions. */
DECLARE(supervise)
DECLARE(tidy)
DECLARE(publish_try)

/* A closed standard stream would otherwise be given to the next file that we open. */
static void fill_standard_streams(void)
{
    for (int fd = 0; fd <= 2; fd++)
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDONLY) != fd)
            abort();
}

static bool is_help(const char *word)
{
    return text_same(word, "--help") || text_same(word, "-h") || text_same(word, "help");
}

static int run_command(const struct command *command, int argc, char **argv, struct error *err)
{
    AUTO(args) struct args args = {0};

    if (args_parse(&args, command->groups, argc, argv, err) < 0)
        return fail(err, "%s; %ssee 'slurm-ci %s --help'", err->text,
                    command->takes_command && args.operands.count ? "a command goes after '--'; "
                                                                  : "",
                    command->name);
    if (args.help) {
        help_command(command);
        return 0;
    }
    if (!command->takes_command) {
        strv_extend(&args.operands, &args.command);
        strv_clear(&args.command);
    }
    int count = (int)args.operands.count;
    if (command->max_operands != OPERANDS_ANY && count > command->max_operands)
        return fail(err, "unexpected argument '%s'%s; see 'slurm-ci %s --help'",
                    args.operands.items[command->max_operands],
                    command->takes_command ? " (a command goes after '--')" : "", command->name);
    if (count < command->min_operands)
        return fail(err, "an argument is missing: slurm-ci %s %.*s", command->name,
                    (int)strcspn(command->usage, "\n"), command->usage);
    return command->run(&args, err);
}

static int dispatch(int argc, char **argv, struct error *err)
{
    AUTO(strv) struct strv names = {0};
    bool has_family = false;

    if (text_same(argv[1], "--version") || text_same(argv[1], "-V")) {
        puts(PACKAGE_STRING);
        return 0;
    }
    if (text_same(argv[1], supervise_command.name))
        return run_command(&supervise_command, argc - 1, argv + 1, err);
    if (text_same(argv[1], tidy_command.name))
        return run_command(&tidy_command, argc - 1, argv + 1, err);
    if (text_same(argv[1], publish_try_command.name))
        return run_command(&publish_try_command, argc - 1, argv + 1, err);
    bool help = argc < 2 || is_help(argv[1]);
    argc -= help;
    argv += help;
    if (argc < 2) {
        help_overview(commands, "");
        return argc == 1 ? 0 : EXIT_USAGE;
    }
    AUTO_FREE char *family = xasprintf("%s ", argv[1]);
    AUTO_FREE char *pair = xasprintf("%s%s", family, argc > 2 ? argv[2] : "");
    for (const struct command *const *command = commands; *command; command++) {
        int words = text_same((*command)->name, argv[1]) + 2 * text_same((*command)->name, pair);

        if (words && help) {
            help_command(*command);
            return 0;
        }
        if (words)
            return run_command(*command, argc - words, argv + words, err);
        has_family |= text_starts((*command)->name, family);
        strv_push(&names, (*command)->name);
    }
    if (has_family && (argc == 2 || is_help(argv[2]))) {
        help_overview(commands, family);
        return help || argc > 2 ? 0 : EXIT_USAGE;
    }
    const char *given = has_family ? pair : argv[1];
    const char *near = text_nearest(given, &names);
    if (near)
        return fail(err, "unknown command '%s' (did you mean '%s'?)", given, near);
    return fail(err, "unknown command '%s'; see 'slurm-ci --help'", given);
}

int main(int argc, char **argv)
{
    struct error err = {0};

    fill_standard_streams();
    signal(SIGPIPE, SIG_IGN);
    signal(SIGCHLD, SIG_DFL);
    int status = dispatch(argc, argv, &err);
    if (status == 0 && (fflush(stdout) != 0 || ferror(stdout)))
        status = fail_errno(&err, "cannot write to standard output");
    if (status >= 0)
        return status;
    say("%s", err.text);
    return EXIT_USAGE;
}
