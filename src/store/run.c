#include "store/run.h"

#include <errno.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/mark.h"
#include "base/random.h"
#include "base/text.h"
#include "plan/site.h"
#include "store/logs_url.h"
#include "store/reserve.h"

#define SHAPE_OF struct run_spec
static const struct field spec_fields[] = {
    FIELD(LONG, format),
    FIELD(STRUCT, origin, .shape = &origin_shape),
    FIELD(STRUCT, plan, .shape = &plan_shape),
    FIELD(STRUCT, selection, .shape = &event_jobs_shape),
    FIELD(TEXT, workspace),
    FIELD(STRMAP, inherited),
    FIELD(TEXT, loaded_modules),
    FIELD(BOOL, named_variables),
    FIELD(STRV, variable_names),
    FIELD(STRUCT, secrets, .shape = &secrets_shape),
    FIELD(STRV, secret_names),
    FIELD(BOOL, site_secrets),
    FIELD(STRUCT, masked, .shape = &secrets_shape),
    FIELD(STRMAP, cache_settings),
    FIELD(BOOL, has_environment),
    FIELD(TEXT, base_commit),
    FIELD(TEXT, sandbox),
    FIELD(LONG, lease),
    FIELD(LONG, queue_timeout),
    FIELD(LONG, file_delay),
    FIELD(LONG, log_limit),
    FIELD(BOOL, report),
    FIELD(BOOL, comments),
    FIELD(BOOL, publishes_logs),
    FIELD(TEXT, site_id),
    FIELD(TEXT, skip_reason),
    FIELD(TEXT, artifact_name),
    FIELD(BOOL, came_over_ssh),
    FIELD(TEXT, copied_from),
};
const struct shape run_spec_shape = SHAPE(spec_fields);
#undef SHAPE_OF

static void locate(struct run *run, const struct store *store, const char *id)
{
    run_clear(run);
    run->store.home = xstrdup(store->home);
    run->id = xstrdup(id);
    run->folder = store_run_path(store, id, NULL);
}

void run_locate_dry(struct run *run, const struct store *store)
{
    locate(run, store, "RUN");
}

int run_begin(struct run *run, const struct store *store, struct error *err)
{
    if (store_make(store, STORE_RUNS, err) < 0 || store_make(store, STORE_ACTIVE, err) < 0)
        return -1;
    for (;;) {
        time_t now = time(NULL);
        struct tm parts;
        char stamp[32];

        strftime(stamp, sizeof(stamp), "%Y%m%d-%H%M%S", gmtime_r(&now, &parts));
        AUTO_FREE char *suffix = random_token(4);
        AUTO_FREE char *id = xasprintf("%s-%s", stamp, suffix);
        locate(run, store, id);
        if (mkdir(run->folder, 0700) == 0)
            return 0;
        if (errno != EEXIST)
            return store_fail_unwritable(store, err);
    }
}

int run_begin_as(struct run *run, const struct store *store, const char *id, struct error *err)
{
    locate(run, store, id);
    if (store_make(store, STORE_ACTIVE, err) < 0)
        return -1;
    return dir_make(run->folder, 0700, NULL) < 0 ? store_fail_unwritable(store, err) : 0;
}

int run_publish(struct run *run, struct error *err)
{
    AUTO_FREE char *marker = store_path(&run->store, STORE_ACTIVE "/%s", run->id);
    AUTO_FREE char *path = run_path(run, RUN_SPEC);

    run->spec.format = RUN_FORMAT;
    replace(&run->spec.sandbox, xstrdup(current_sandbox()));
    reserve_make(run);
    if (file_replace(marker, "", NULL) < 0 ||
        shape_save(&run_spec_shape, &run->spec, path, NULL) < 0)
        return store_fail_unwritable(&run->store, err);
    return 0;
}

int run_open(struct run *run, const struct store *store, const char *id, struct error *err)
{
    locate(run, store, id);
    AUTO_FREE char *path = run_path(run, RUN_SPEC);
    int found = shape_load(&run_spec_shape, &run->spec, path, err);

    if (found == 0)
        return fail(err, "run %s is still being created, or its creation was cut short", id);
    if (found > 0 && run->spec.format != RUN_FORMAT)
        return fail(err, "run %s has format %ld, and this slurm-ci reads format %d; upgrade it", id,
                    run->spec.format, RUN_FORMAT);
    return found < 0 ? -1 : 0;
}

int run_remove(const struct store *store, const char *id, struct error *err)
{
    AUTO_FREE char *folder = store_run_path(store, id, NULL);
    AUTO_FREE char *spec = path_join(folder, RUN_SPEC);
    AUTO_FREE char *marker = store_path(store, STORE_ACTIVE "/%s", id);

    /* First, so that a half-removed run is never taken for an unfinished one. */
    unlink(spec);
    unlink(marker);
    return dir_remove(folder, err);
}

void run_clear(struct run *run)
{
    store_clear(&run->store);
    replace(&run->id, NULL);
    replace(&run->folder, NULL);
    shape_clear(&run_spec_shape, &run->spec);
}

char *run_path(const struct run *run, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    char *path = path_vprintf(run->folder, format, args);
    va_end(args);
    return path;
}

char *run_copy_path(const struct run *run, const char *name)
{
    return run_path(run, RUN_COPIES "/%s", name);
}

char *run_workspace(const struct run *run, const struct job *job)
{
    if (!job->workspace)
        return xstrdup(run->spec.workspace);
    AUTO_FREE char *copy = run_copy_path(run, job->workspace);
    char *elsewhere = job->lasting || run->spec.origin.rerun_of ? file_link_text(copy) : NULL;
    return elsewhere ? elsewhere : STEAL(copy);
}

char *run_archive_path(const struct run *run)
{
    return run_path(run, RUN_ARCHIVE);
}

void run_selection(const struct run *run, struct event_jobs *selection)
{
    AUTO_FREE char *has_all_jobs = run_path(run, RUN_REPORTS_OVERALL);

    shape_copy(&event_jobs_shape, selection, &run->spec.selection);
    if (!file_exists(has_all_jobs))
        return;
    selection->known = true;
    VEC_EACH (job, &run->spec.plan.jobs)
        strmap_set(&selection->jobs, job->group, text_or(job->target, ""));
}

long run_log_limit(const struct run *run)
{
    return run->spec.log_limit > 0 ? run->spec.log_limit : LOG_LIMIT_DEFAULT;
}

const char *current_sandbox(void)
{
    return text_or(getenv("SLURM_CI_SANDBOX"), NULL);
}

int run_make_shell(const struct run *run, const char *earlier, struct error *err)
{
    return mark_set(run->folder, RUN_SHELL, earlier) ? 0 : store_fail_unwritable(&run->store, err);
}

char *run_shell_of(const struct run *run)
{
    return mark_get(run->folder, RUN_SHELL);
}

bool run_is_finished(const struct run *run)
{
    return store_run_is_finished(&run->store, run->id);
}

int run_result(const struct run *run, struct result *result, struct error *err)
{
    AUTO_FREE char *path = run_path(run, RUN_RESULT);
    int found = result_load(result, path, err);

    /* The state folder may have been moved since. */
    if (found > 0 && result->archive)
        replace(&result->archive, run_archive_path(run));
    if (found > 0)
        replace(&result->logs_url, logs_url_get(run));
    return found;
}

int run_request_cancel(const struct run *run, const char *reason, struct error *err)
{
    if (!mark_set(run->folder, RUN_CANCEL, reason) && !reserve_request_cancel(run))
        return fail_errno(err, "cannot write '%s/%s'", run->folder, RUN_CANCEL);
    return 0;
}

char *run_cancel_reason(const struct run *run)
{
    return mark_get(run->folder, RUN_CANCEL);
}

void run_deactivate(const struct run *run)
{
    AUTO_FREE char *marker = store_path(&run->store, STORE_ACTIVE "/%s", run->id);

    if (run_is_finished(run)) /* on a full disk the result may be in memory alone */
        unlink(marker);
}
