/* What happens on the submitting host before a job's first attempt. */
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "archive/copy.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/lock.h"
#include "base/mark.h"
#include "base/process.h"
#include "base/random.h"
#include "base/text.h"
#include "engine/internal.h"
#include "script/script.h"

/* Format 1 prepares without a heartbeat, and may take hours. */
static const struct lock_rules lock_rules = {"owner.", .numbered = true, .patience = 120,
                                             .patience_without_heartbeat = 6 * 3600};

char *engine_script(const struct run *run, const struct job *job, const char *folder)
{
    AUTO_FREE char *workspace = run_workspace(run, job);
    AUTO_FREE char *images = store_path(&run->store, STORE_IMAGES);
    struct script_place place = {
        .run = run->id,
        .run_folder = run->folder,
        .folder = folder,
        .workspace = workspace,
        .images = images,
        .inherited = &run->spec.inherited,
        .named_variables = run->spec.named_variables,
        .lease = run->spec.lease,
        .file_delay = run->spec.file_delay,
        .log_limit = run_log_limit(run),
    };

    return script_render(&run->spec.plan, job, &place);
}

static int copy_workspace(const struct run *run, const struct job *job, struct error *err)
{
    AUTO_FREE char *target = run_workspace(run, job);

    if (!job->workspace || file_exists(target))
        return 0;
    AUTO_FREE char *source =
        job->side ? run_copy_path(run, side_names[job->side]) : xstrdup(run->spec.workspace);
    AUTO_FREE char *unique = random_token(8);
    AUTO_FREE char *draft = run_path(run, RUN_COPIES "/.draft-%s", unique);
    AUTO_FREE char *copies = path_folder(target);
    int copied =
        dir_make(copies, 0700, err) < 0 ? -1 : tree_copy(source, draft, run->store.home, err);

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

static void show_log(const struct engine *engine, struct task *task, const char *folder, bool open)
{
    AUTO_FREE char *log = path_join(folder, PREPARE_LOG);

    if (engine->hooks.log && task->job->shard <= 0 && !task->prepare_shown &&
        (open || file_exists(log)))
        engine->hooks.log(engine->hooks.context, task->index, "prepare", log, open);
    task->prepare_shown |= !open;
}

/* Returns the script's status, or -1. */
static int run_script(struct engine *engine, struct task *task, const char *folder,
                      struct error *err)
{
    AUTO_FREE char *script = engine_script(engine->run, task->job, folder);
    AUTO_FREE char *path = path_join(folder, ATTEMPT_SCRIPT);
    AUTO_FREE char *steps = path_join(folder, ATTEMPT_STEPS);
    AUTO_FREE char *out = path_join(folder, ATTEMPT_OUT);
    AUTO_FREE char *log = path_join(folder, PREPARE_LOG);
    AUTO_FREE char *workspace = run_workspace(engine->run, task->job);
    AUTO(process) struct process process = {.folder = workspace, .log = log, .interruptible = true};

    if (dir_make(steps, 0700, err) < 0 || dir_make(out, 0700, err) < 0 ||
        file_replace(path, script, err) < 0)
        return -1;
    strv_push_all(&process.argv, "bash", path, "prepare", NULL);
    network_environment(&process.env);
    show_log(engine, task, folder, true);
    return process_run(&process, err) < 0 ? -1 : process.status;
}

/* Returns "CODE REASON", where a CODE of "-" is the cluster's fault; NULL if it is not done. */
static char *do_work(struct engine *engine, struct task *task, const char *folder)
{
    const struct job *job = task->job;
    AUTO_FREE char *path = path_join(folder, ATTEMPT_RECORDS);
    AUTO(records) struct records records = {0};
    struct error err = {0};
    int status = copy_workspace(engine->run, job, &err);
    if (status == 0 && (job->prepare || job->container))
        status = run_script(engine, task, folder, &err);
    if (status < 0 && err.kind == ERROR_STOPPED)
        return NULL;
    records_init(&records, 0);
    records_read(&records, path);
    if (status < 0 || records.fault)
        return xasprintf("- %s", text_or(records.fault, err.text));
    return xasprintf("%d 'prepare' exited with %d", status, status);
}

/* Returns what do_work() has returned, here or in another process. */
static char *work_once(struct engine *engine, struct task *task, const char *folder)
{
    AUTO(lock) struct lock lock = {0};
    struct error err;
    int taken = dir_make(folder, 0700, &err) < 0 ? -1 : lock_take(&lock, folder, &lock_rules, &err);
    char *done = mark_get(folder, PREPARE_DONE);

    if (done || taken == 0)
        return done;
    done = taken < 0 ? xasprintf("- %s", err.text) : do_work(engine, task, folder);
    if (done)
        mark_set(folder, PREPARE_DONE, done);
    return done;
}

void prepare_look(struct engine *engine, struct task *task)
{
    AUTO_FREE char *folder = attempt_prepare_folder(engine->run, task->index);
    AUTO_FREE char *done = mark_get(folder, PREPARE_DONE);

    if (done)
        show_log(engine, task, folder, false);
}

bool prepare_task(struct engine *engine, struct task *task)
{
    const struct job *job = task->job;

    if (task->prepared || (!job->workspace && !job->prepare && !job->container))
        return true;
    AUTO_FREE char *folder = attempt_prepare_folder(engine->run, task->index);
    AUTO_FREE char *done = mark_get(folder, PREPARE_DONE);
    if (!done && !(done = work_once(engine, task, folder)))
        return false;
    show_log(engine, task, folder, false);

    char *reason = done;
    long code = text_count(strsep(&reason, " "));
    task->prepared = code == 0;
    if (code != 0)
        task_abandon(engine, task, code > 0 ? VERDICT_FAILED : VERDICT_INFRASTRUCTURE,
                     code > 0 ? (int)code : EXIT_INFRASTRUCTURE, text_or(reason, "-"), NULL);
    return task->prepared;
}
