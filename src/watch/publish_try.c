/* The site's command may take minutes, or hang. So it runs in a process of its own, under a lock of
 * its own: that of the reports must stay free for the verdict. The run's folder publish/ has
 *
 *   lock        held for the whole try
 *   tries.json  counted and written as failed before the try, since that may be killed
 *   files/      what the command gets, for as long as it runs
 *
 * The address is stored last, and only after a success. A crash just before that repeats the
 * command, which must bear it. */
#include "watch/publish_try.h"

#include <ftw.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "archive/unpack.h"
#include "base/clock.h"
#include "base/daemon.h"
#include "base/descendants.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/install.h"
#include "base/lock.h"
#include "base/process.h"
#include "base/text.h"
#include "github/client.h"
#include "plan/variable.h"
#include "store/logs_url.h"

#define TRIES RUN_PUBLISH "/tries.json"
#define FILES RUN_PUBLISH "/files"

enum {
    OPEN_FOLDERS_MAX = 32,
    TOKEN_MIN = 8
};

static const struct lock_rules run_lock_rules = {"lock", .patience = 120};
static const struct lock_rules store_lock_rules = {STORE_PUBLISH_LOCK, .patience = 120};

#define SHAPE_OF struct publish_tries
static const struct field tries_fields[] = {
    FIELD(LONG, count),
    FIELD(REAL, ended),
    FIELD(TEXT, error),
};
static const struct shape tries_shape = SHAPE(tries_fields);
#undef SHAPE_OF

void publish_tries_load(struct publish_tries *tries, const struct run *run)
{
    AUTO_FREE char *path = run_path(run, TRIES);

    if (shape_load(&tries_shape, tries, path, NULL) <= 0 || tries->count < 0)
        publish_tries_clear(tries);
}

void publish_tries_clear(struct publish_tries *tries)
{
    free(tries->error);
    *tries = (struct publish_tries){0};
}

static int note_try(const struct run *run, long count, const char *why, struct error *err)
{
    AUTO_FREE char *path = run_path(run, TRIES);

    return shape_save(&tries_shape, &(struct publish_tries){count, clock_wall(), (char *)why}, path,
                      err);
}

bool publish_try_is_under_way(const struct run *run)
{
    AUTO_FREE char *folder = run_path(run, RUN_PUBLISH);

    return lock_is_held(folder, &run_lock_rules);
}

bool publish_try_is_any_under_way(const struct store *store)
{
    return lock_is_held(store->home, &store_lock_rules);
}

/* `rsync -a` keeps the modes. A web server must be able to read all, and to execute nothing. */
static int open_to_all(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)kind;
    (void)place;
    return S_ISLNK(status->st_mode) ? 0 : chmod(path, S_ISDIR(status->st_mode) ? 0755 : 0644);
}

static int add_file(const char *from, const char *files, const char *name, struct error *err)
{
    AUTO_FREE char *to = path_join(files, name);

    return link(from, to) == 0 ? 0 : file_copy(from, to, err);
}

/* Past the limits the logs are there, as they come first, and the archive is whole. */
static int lay_out_files(const struct run *run, const char *files, struct error *err)
{
    const struct unpack_limits limits = {(long)UNPACK_GIB_DEFAULT << 30, UNPACK_ENTRIES_DEFAULT};
    AUTO_FREE char *archive = run_archive_path(run);
    AUTO_FREE char *page = path_join(files, RUN_PAGE);
    AUTO_CLOSE int fd = file_open_untrusted(archive);
    struct unpack_totals totals = {0};

    if (fd < 0)
        return fail_errno(err, "cannot read '%s'", archive);
    if (dir_remove(files, err) < 0 || dir_make(files, 0755, err) < 0)
        return -1;
    if (unpack(fd, files, &limits, &totals, err) < 0 && err->kind != ERROR_TOO_LARGE)
        return fail_context(err, "cannot unpack '%s'", archive);
    if (add_file(archive, files, RUN_ARCHIVE, err) < 0 ||
        (file_exists(page) && add_file(page, files, "index.html", err) < 0))
        return -1;
    if (nftw(files, open_to_all, OPEN_FOLDERS_MAX, FTW_PHYS) != 0)
        return fail_errno(err, "cannot set the permissions in '%s'", files);
    return 0;
}

static int run_command(const struct site *site, const struct strmap *variables, struct error *err)
{
    AUTO_FREE char *folder = path_folder(site->path);
    AUTO(process)
    struct process process = {.program = "bash",
                              .folder = folder,
                              .timeout = (double)site->publish.timeout,
                              .interruptible = true};

    VEC_EACH (variable, variables)
        setenv(variable->key, variable->value, 1);
    strv_push_all(&process.argv, "publish.run", "-eo", "pipefail", "-c", site->publish.run, NULL);
    descendants_adopt_orphans();
    if (process_check(&process, err) == 0)
        return 0;
    descendants_kill();
    return -1;
}

static int publish(const struct run *run, const struct site *site, const char *files,
                   struct error *err)
{
    const struct origin *origin = &run->spec.origin;
    AUTO(strmap) struct strmap variables = {0};

    publish_variables(&variables, run->id,
                      repository_is_valid(origin->repository) ? origin->repository : NULL,
                      origin->commit);
    AUTO_FREE char *url = variable_expand(site->publish.url, &variables, "");
    if (!publish_url_is_valid(url))
        return fail(err, "'publish.url' gives no usable address for this run");
    strmap_set(&variables, "SLURM_CI_FILES", files);
    if (lay_out_files(run, files, err) < 0 || run_command(site, &variables, err) < 0)
        return -1;
    return logs_url_set(run, url, err);
}

struct order {
    const struct run *run;
    const struct site *site;
};

static int work(struct daemon *daemon, void *context, struct error *err)
{
    const struct order *order = context;
    const struct run *run = order->run;
    AUTO_FREE char *folder = run_path(run, RUN_PUBLISH);
    AUTO_FREE char *files = run_path(run, FILES);
    AUTO(publish_tries) struct publish_tries tries = {0};
    AUTO(lock) struct lock lock = {0};
    AUTO(lock) struct lock store_lock = {0};

    prctl(PR_SET_NAME, "slurm-ci");
    signals_catch();
    /* Not its parents: the run may have been removed. */
    mkdir(folder, 0700);
    int taken = lock_take(&lock, folder, &run_lock_rules, err);
    AUTO_FREE char *url = logs_url_get(run);
    if (taken < 0)
        return -1;
    if (taken == 0 || url) {
        daemon_ready(daemon);
        return 0;
    }
    publish_tries_load(&tries, run);
    if (note_try(run, tries.count + 1, "it was cut short", err) < 0)
        return -1;
    lock_take(&store_lock, run->store.home, &store_lock_rules, NULL);
    daemon_ready(daemon);

    int status = publish(run, order->site, files, err);
    dir_remove(files, NULL);
    note_try(run, tries.count + 1, status < 0 ? err->text : NULL, NULL);
    return 0;
}

int publish_try_main(const struct run *run, const struct site *site, struct error *err)
{
    if (!site->publish.run)
        return fail(err, "the site file has no 'publish'");
    return daemon_start(work, &(struct order){run, site}, err);
}

/* A short stand-in for a token could be a part of anything. */
static bool has_token(const char *variable, const char *name)
{
    const char *token = text_or(getenv(name), "");

    return strlen(token) >= TOKEN_MIN && strstr(variable, token);
}

/* The command needs our environment, as for an ssh agent, but nothing of GitHub's. The runner
 * would also kill all that has RUNNER_TRACKING_ID. */
static bool is_githubs(const char *variable)
{
    static const char *const prefixes[] = {"GITHUB_", "GH_", "ACTIONS_", "INPUT_", "RUNNER_"};

    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (text_starts(variable, prefixes[i]))
            return true;
    return has_token(variable, "GITHUB_TOKEN") || has_token(variable, "GH_TOKEN");
}

int publish_try_start(const struct run *run, struct error *err)
{
    AUTO_FREE char *name = install_program();
    /* The file at our path may be another release by now. */
    AUTO(process) struct process process = {.program = "/proc/self/exe"};

    strv_push_all(&process.argv, name, PUBLISH_TRY_COMMAND, run->store.home, run->id, NULL);
    /* An empty list would stand for all of ours. */
    strv_pushf(&process.env, "SLURM_CI_RUN=%s", run->id);
    for (char **variable = environ; *variable; variable++)
        if (!is_githubs(*variable) && !text_starts(*variable, "SLURM_CI_RUN="))
            strv_push(&process.env, *variable);
    return process_check(&process, err);
}
