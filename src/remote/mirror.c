#include "remote/mirror.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "cli/say.h"
#include "git/commits.h"
#include "launch/launch.h"
#include "launch/rerun.h"
#include "plan/site_publish.h"
#include "remote/plausible.h"
#include "store/attempt.h"
#include "store/logs_url.h"
#include "watch/run_reporter.h"

#define PARTIAL_ARCHIVE RUN_ARCHIVE ".part"

enum {
    COPIES_KEPT = 7 * 86400,
    ATTEMPTS_MAX = 10000,
    FILES_MAX = 200000
};

void mirror_store(struct store *store, const char *destination)
{
    AUTO_FREE char *name = text_slug(destination);

    replace(&store->home, store_path(store, STORE_SSH "/%s", name));
}

/* No gc runs on this side. A run that was never published counts from its id. */
static void remove_old_copies(const struct store *store)
{
    AUTO(strv) struct strv ids = {0};

    store_runs(store, &ids, NULL);
    VEC_EACH (id, &ids)
        if (clock_wall() - fmax(store_run_published(store, *id), run_id_time(*id)) > COPIES_KEPT)
            run_remove(store, *id, NULL);
}

/* It reports from here if it has a commit of its own to report on, or its earlier run did. */
static void describe_rerun(const struct mirror *mirror, struct run_spec *spec)
{
    const char *id = text_or(spec->origin.rerun_of, "");
    AUTO(request) struct request request = {0};
    AUTO(run) struct run copy = {0};
    bool has_copy = run_id_is_valid(id) && run_open(&copy, mirror->store, id, NULL) == 0 &&
                    text_same(copy.spec.origin.commit, spec->origin.commit);

    shape_copy(&request_shape, &request, mirror->request);
    if (!rerun_take_origin(&request, has_copy ? &copy.spec : spec, id))
        request.report = has_copy && copy.spec.report;
    if (!request.report && spec->site_id && spec->came_over_ssh)
        say("commit %s will not hear of this run; for that, check it out and add --sha",
            git_short_id(spec->origin.commit).text);
    launch_describe_origin(spec, &request);
}

/* Where a report goes is ours to say, never the far side's. */
static int begin_copy(struct mirror *mirror, struct run_message *message, struct error *err)
{
    struct run *run = &mirror->run;

    if (run_begin_as(run, mirror->store, message->id, err) < 0)
        return -1;
    shape_copy(&run_spec_shape, &run->spec, &message->spec);
    run->spec.report = false;
    if (mirror->request && mirror->request->rerun)
        describe_rerun(mirror, &run->spec);
    else if (mirror->request)
        launch_describe_origin(&run->spec, mirror->request);
    replace(&run->spec.copied_from, xstrdup(mirror->destination));
    return run_publish(run, err);
}

static int take_run(struct mirror *mirror, const struct frame *frame, struct error *err)
{
    AUTO(run_message) struct run_message message = {0};

    if (message_read(frame, &run_message_shape, &message, err) < 0)
        return -1;
    if (!mirror->store || !message.id || !run_id_is_valid(message.id) ||
        !spec_is_plausible(&message.spec) ||
        (mirror->run.id && !text_same(mirror->run.id, message.id)))
        return fail(err, "the far side has sent a run that makes no sense");
    if (mirror->run.id)
        return 0;
    remove_old_copies(mirror->store);
    if ((mirror->request || run_open(&mirror->run, mirror->store, message.id, NULL) < 0) &&
        begin_copy(mirror, &message, err) < 0) {
        run_clear(&mirror->run);
        return -1;
    }
    return 0;
}

/* Makes a place for the log. The far side only says which of a few known ones it is. */
static int make_log_folder(const struct run *run, const struct file_message *file,
                           struct error *err)
{
    const struct plan *plan = &run->spec.plan;
    AUTO_FREE char *path = run_path(run, "%s", file->name);
    AUTO(strv) struct strv names = {0};

    if (file->job < 0 || (size_t)file->job >= plan->jobs.count)
        return fail(err, "the far side has sent a log of no job");
    size_t job = (size_t)file->job;
    AUTO_FREE char *prepared = attempt_prepare_folder(run, job);
    AUTO_FREE char *prepare_log = path_join(prepared, PREPARE_LOG);
    if (text_same(path, prepare_log))
        return dir_make(prepared, 0700, err);

    strv_split(&names, file->name, "/");
    long number = names.count > 3 ? text_count(names.items[2]) : UNKNOWN;
    AUTO_FREE char *folder = attempt_folder(run, job, number);
    AUTO_FREE char *own = path_join(folder, ATTEMPT_SLURM_LOG);
    AUTO_FREE char *step =
        attempt_step_path(folder, strtoul(basename(path), NULL, 10) - 1, STEP_LOG);
    if (number < 1 || number > ATTEMPTS_MAX || (!text_same(path, own) && !text_same(path, step)))
        return fail(err, "the far side has sent '%s', which is no log", file->name);
    return attempt_make_copy(run, job, number, err);
}

static char *path_of(const struct mirror *mirror, const struct mirrored_file *file)
{
    bool is_archive = text_same(file->message.name, RUN_ARCHIVE);

    return run_path(&mirror->run, "%s", is_archive ? PARTIAL_ARCHIVE : file->message.name);
}

static bool is_log(const char *name)
{
    return !text_same(name, RUN_ARCHIVE) && !text_same(name, RUN_PAGE);
}

static void show(const struct mirror *mirror, struct mirrored_file *file)
{
    const struct file_message *message = &file->message;
    AUTO_FREE char *path = path_of(mirror, file);

    if (!mirror->hooks.log || file->closed || (file->shown && !message->complete) ||
        !is_log(message->name))
        return;
    file->shown = true;
    file->closed = message->complete;
    mirror->hooks.log(mirror->hooks.context, (size_t)message->job, message->step, path,
                      !message->complete);
}

static int take_file(struct mirror *mirror, const struct frame *frame, struct error *err)
{
    AUTO(file_message) struct file_message message = {0};
    size_t at = mirror->files.count;

    if (message_read(frame, &file_message_shape, &message, err) < 0)
        return -1;
    if (!message.name || at == FILES_MAX)
        return fail(err, "the far side has sent a file without a name, or too many");
    while (at > 0 && !text_same(mirror->files.items[at - 1].message.name, message.name))
        at--;
    if (!at) {
        if (is_log(message.name) && make_log_folder(&mirror->run, &message, err) < 0)
            return -1;
        shape_copy(&file_message_shape, &VEC_PUSH(&mirror->files)->message, &message);
        at = mirror->files.count;
    }
    mirror->current = at;
    mirror->files.items[at - 1].message.complete |= message.complete;
    show(mirror, &mirror->files.items[at - 1]);
    return 0;
}

/* Written at its offset, so that it does no harm to get the same twice. */
static int take_data(struct mirror *mirror, const struct frame *frame, struct error *err)
{
    if (!mirror->current || frame->length < OFFSET_DIGITS)
        return fail(err, "the far side has sent data of no file");
    struct mirrored_file *file = &mirror->files.items[mirror->current - 1];
    AUTO_FREE char *digits = xstrndup(frame->bytes, OFFSET_DIGITS);
    AUTO_FREE char *path = path_of(mirror, file);
    size_t length = frame->length - OFFSET_DIGITS;
    if (strtol(digits, NULL, 16) != file->size)
        return fail(err, "the far side has left a gap in '%s'", file->message.name);

    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (fd < 0 || lseek(fd, file->size, SEEK_SET) < 0 ||
        fd_write(fd, frame->bytes + OFFSET_DIGITS, length) < 0)
        return fail(err, "cannot write '%s': %s; set SLURM_CI_HOME to a folder with room", path,
                    strerror(errno));
    file->size += (long)length;
    return 0;
}

static int store_result(struct mirror *mirror, struct result *result, struct error *err)
{
    const struct run *run = &mirror->run;
    AUTO_FREE char *partial = run_path(run, PARTIAL_ARCHIVE);
    AUTO_FREE char *archive = run_archive_path(run);
    AUTO_FREE char *path = run_path(run, RUN_RESULT);

    VEC_EACH (file, &mirror->files)
        if (text_same(file->message.name, RUN_ARCHIVE) && file->message.complete)
            rename(partial, archive);
    result->archive = file_exists(archive) ? STEAL(archive) : NULL;
    AUTO_FREE char *text = result_format(result);
    return file_replace(path, text, err);
}

/* For mirror_abandon(), which may be called by another process. */
static void store_progress(const struct run *run, const struct result *result)
{
    AUTO_FREE char *path = run_path(run, RUN_PROGRESS);
    AUTO_FREE char *text = result_format(result);

    file_replace(path, text, NULL);
}

static int take_result(struct mirror *mirror, const struct frame *frame, struct error *err)
{
    AUTO(result) struct result result = {0};

    if (message_read(frame, &result_shape, &result, err) < 0)
        return -1;
    result_restore_verdicts(&result);
    if (!text_same(result.run, mirror->run.id) ||
        !result_is_plausible(&result, &mirror->run.spec.plan))
        return fail(err, "the far side has sent a result that does not fit its run");
    origin_clear(&result.origin);
    shape_copy(&origin_shape, &result.origin, &mirror->run.spec.origin);
    replace(&result.archive, NULL);
    replace(&result.logs_url, logs_url_get(&mirror->run));
    if (result.state == STATE_FINISHED && store_result(mirror, &result, err) < 0)
        return -1;
    if (result.state != STATE_FINISHED && mirror->run.spec.report)
        store_progress(&mirror->run, &result);
    result_clear(&mirror->result);
    mirror->result = result;
    result = (struct result){0};
    mirror->version++;
    return 0;
}

/* It will stand in statuses and in Markdown. */
static int take_logs_url(const struct mirror *mirror, const struct frame *frame, struct error *err)
{
    AUTO_FREE char *url = xstrndup(frame->bytes, frame->length);

    if (frame->type != FRAME_LOGS_URL || !publish_url_is_valid(url))
        return fail(err, "the far side has sent no usable address");
    return logs_url_set(&mirror->run, url, err);
}

int mirror_take(struct mirror *mirror, const struct frame *frame, struct error *err)
{
    if (mirror->result.state == STATE_FINISHED)
        return take_logs_url(mirror, frame, err);
    if (frame->type == FRAME_RUN)
        return take_run(mirror, frame, err);
    if (!mirror->run.id)
        return fail(err, "the far side speaks of a run that it has not named");
    if (frame->type == FRAME_FILE)
        return take_file(mirror, frame, err);
    if (frame->type == FRAME_DATA)
        return take_data(mirror, frame, err);
    if (frame->type == FRAME_RESULT)
        return take_result(mirror, frame, err);
    return fail(err, "the far side has sent a message of an unknown kind");
}

void mirror_show(struct mirror *mirror, const struct engine_hooks *hooks)
{
    mirror->hooks = *hooks;
    VEC_EACH (file, &mirror->files)
        show(mirror, file);
}

void mirror_offsets(const struct mirror *mirror, struct call_message *call)
{
    VEC_EACH (offset, &call->offsets)
        free(offset->name);
    free(STEAL(call->offsets.items));
    call->offsets.count = 0;
    VEC_EACH (file, &mirror->files)
        *VEC_PUSH(&call->offsets) =
            (struct number){xstrdup(file->message.name), (double)file->size};
}

void mirror_abandon(const struct store *store, const struct site *site, const char *id,
                    enum verdict verdict)
{
    AUTO(run) struct run run = {0};
    AUTO(result) struct result result = {0};

    if (!run_id_is_valid(id) || run_open(&run, store, id, NULL) < 0 ||
        run_result(&run, &result, NULL) != 0)
        return;
    AUTO_FREE char *path = run_path(&run, RUN_PROGRESS);
    if (result_load(&result, path, NULL) <= 0)
        return;
    result.state = STATE_FINISHED;
    result.verdict = verdict;
    result.exit_code = verdict == VERDICT_CANCELLED ? EXIT_CANCELLED : EXIT_INFRASTRUCTURE;
    /* The error's own words would show everyone the login node and the account. */
    replace(&result.reason, xstrdup("the run's result did not arrive over ssh"));
    struct run_reporter *reporter = run_reporter_create(&run, site, &say_notifier);
    run_reporter_abandon(reporter, &result);
    run_reporter_destroy(reporter);
}

void mirror_clear(struct mirror *mirror)
{
    run_clear(&mirror->run);
    result_clear(&mirror->result);
    VEC_EACH (file, &mirror->files)
        file_message_clear(&file->message);
    free(mirror->files.items);
}
