#include <unistd.h>

#include "base/file.h"
#include "base/install.h"
#include "cli/command.h"
#include "cron/gc.h"
#include "remote/far.h"

enum {
    TIDY_EVERY = 24 * 60 * 60
};

#define LOGGED_IN "SLURM_CI_LOGGED_IN"

/* A command over ssh gets no login files, and so perhaps no sbatch and no SLURM_CI_HOME. They must
 * not read our input; what they print, the near side passes over. */
static int log_in(struct error *err)
{
    AUTO_FREE char *program = install_program();

    setenv(LOGGED_IN, "1", 1);
    execl("/bin/sh", "sh", "-c",
          "exec /bin/bash -lc 'exec \"$0\" serve <&9 9<&-' \"$0\" 9<&0 </dev/null", program, NULL);
    return fail_errno(err, "cannot start /bin/sh");
}

/* Those who come over ssh have no cron here to run gc. */
static void tidy_up(void)
{
    AUTO(cron) struct cron cron = {0};

    if (context_load(&cron.context, NULL) < 0)
        return;
    AUTO_FREE char *stamp = store_path(&cron.context.store, STORE_UPLOADS_TIDIED);
    if (file_age(stamp) < TIDY_EVERY || file_replace(stamp, "", NULL) < 0)
        return;
    struct gc gc = {.keep = cron.context.site.keep, .brief = true};
    gc_jobs(&cron, &gc);
    gc_files(&cron, &gc);
}

static int run(const struct args *args, struct error *err)
{
    (void)args;
    if (isatty(STDIN_FILENO))
        return fail(err, "'serve' is started by --ssh, and is of no use on a terminal");
    if (!getenv(LOGGED_IN))
        return log_in(err);
    unsetenv(LOGGED_IN);
    unsetenv("SLURM_CI_SSH");
    far_serve();
    tidy_up();
    return 0;
}

const struct command serve_command = {
    .name = "serve",
    .summary = "the cluster's side of --ssh",
    .usage = "[--help]",
    .description = "Reads the login files, and answers one call of --ssh on standard input and "
                   "output. It is fit to be a key's forced command. Whoever has that key can run "
                   "any job, and any 'prepare' on this host, as you.",
    .examples = "echo 'restrict,command=\"~/.local/bin/slurm-ci serve\" ssh-ed25519 AAAA...'"
                "  # for authorized_keys",
    .run = run,
};
