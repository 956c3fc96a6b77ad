#include "artifact/upload.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/param.h>
#include <unistd.h>

#include "artifact/name.h"
#include "artifact/zip_stream.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "engine/run_archive.h"

enum {
    /* Read from the file as it is sent, so the size costs no memory; a retry repeats one. */
    BLOCK_SIZE = 32 * 1024 * 1024,
    NAMES_MAX = 5
};

static int create(struct artifact_service *service, const struct run *run, long retention,
                  struct artifact *artifact, char **url, struct error *err)
{
    AUTO_FREE char *wanted = artifact_name(run);
    const char *tag = artifact_tag(run);
    bool has_tag = text_ends(wanted, tag);
    AUTO_FREE char *tagged = has_tag ? xstrdup(wanted) : xasprintf("%s-%s", wanted, tag);

    for (int number = has_tag; number <= NAMES_MAX; number++) {
        replace(&artifact->name, number < 2 ? xstrdup(number ? tagged : wanted)
                                            : xasprintf("%s-%d", tagged, number));
        int created = artifact_service_create(service, artifact->name, retention, url, err);

        if (created != 0)
            return created < 0 ? -1 : 0;
    }
    return fail(err, "the workflow run has an artifact named '%s' already", wanted);
}

static int put_bytes(struct artifact_service *service, const char *url, long index,
                     const struct buf *bytes, struct error *err)
{
    struct http_request content = {.body = bytes->data, .body_length = bytes->length};

    return artifact_service_put(service, url, index, content, err);
}

static int send_zip(struct artifact_service *service, const char *url, int fd,
                    const struct byte_progress *progress, struct artifact *artifact,
                    struct error *err)
{
    AUTO(zip_stream) struct zip_stream zip = {0};
    long blocks = 0;

    if (zip_stream_open(&zip, fd, "logs.tar.gz", err) < 0 ||
        put_bytes(service, url, blocks++, &zip.head, err) < 0)
        return -1;
    for (off_t at = 0; at < zip.length; at += BLOCK_SIZE) {
        struct http_source part = {fd, at, MIN(BLOCK_SIZE, zip.length - at)};

        byte_progress_show(progress, at, zip.length);
        if (artifact_service_put(service, url, blocks++, (struct http_request){.source = &part},
                                 err) < 0)
            return -1;
    }
    if (zip_stream_finish(&zip, err) < 0 || put_bytes(service, url, blocks++, &zip.tail, err) < 0)
        return -1;
    artifact->bytes = (long)(zip.head.length + zip.tail.length) + zip.length;
    artifact->digest = xasprintf("sha256:%s", zip.sha256);
    artifact->id = artifact_service_finish(service, artifact->name, url, blocks, artifact->bytes,
                                           artifact->digest, err);
    return artifact->id < 0 ? -1 : 0;
}

static int open_archive(const struct run *run, struct artifact *artifact, struct error *err)
{
    AUTO(result) struct result result = {0};
    int finished = run_result(run, &result, err);

    if (finished < 0)
        return -1;
    if (!finished)
        return fail(err, "it is not finished: 'slurm-ci wait' or 'slurm-ci cancel' comes first");
    if (!result.archive)
        return fail(err, "its archive could not be written when it ended");
    artifact->run = xstrdup(run->id);
    artifact->verdict = xstrdup(verdict_names[result.verdict]);
    artifact->commit = xstrdup(result.origin.commit);
    artifact->branch = xstrdup(result.origin.branch);
    artifact->path = xstrdup(result.archive);

    int fd = open(result.archive, O_RDONLY | O_CLOEXEC);
    return fd < 0 ? fail_errno(err, "cannot read '%s'", result.archive) : fd;
}

static void note_place(struct artifact *artifact)
{
    const char *server = getenv("GITHUB_SERVER_URL");
    const char *repository = getenv("GITHUB_REPOSITORY");

    artifact->created = clock_format(clock_wall());
    artifact->workflow_run = xstrdup(text_or(getenv("GITHUB_RUN_ID"), NULL));
    if (server && repository && artifact->workflow_run)
        artifact->url = xasprintf("%s/%s/actions/runs/%s/artifacts/%ld", server, repository,
                                  artifact->workflow_run, artifact->id);
}

/* An archive without the jobs' own files, if those are most of the run's; else -1. */
static int open_logs_alone(const struct run *run)
{
    AUTO(result) struct result result = {0};

    if (run_result(run, &result, NULL) <= 0 || result.jobs.count != run->spec.plan.jobs.count)
        return -1;
    FILE *file = tmpfile();
    if (!file)
        return -1;
    int fd = fileno(file);
    bool smaller =
        run_archive_write_logs(run, &result, "it was too large to upload", fd, NULL) == 0 &&
        lseek(fd, 0, SEEK_CUR) < file_size(result.archive) / 2;

    fd = smaller ? fcntl(fd, F_DUPFD_CLOEXEC, 0) : -1;
    fclose(file);
    return fd;
}

/* Servers and proxies have limits on size that they do not tell. The upload has failed either way.
 */
static int fail_after_sending_logs(struct artifact_service *service, const struct run *run,
                                   const struct upload *upload, const struct error *why,
                                   struct error *err)
{
    AUTO_CLOSE int fd = error_is_temporary(why) ? -1 : open_logs_alone(run);
    AUTO(artifact) struct artifact logs = {0};
    AUTO_FREE char *url = NULL;

    if (fd < 0 || create(service, run, upload->retention, &logs, &url, NULL) < 0 ||
        send_zip(service, url, fd, &upload->progress, &logs, NULL) < 0)
        return fail_from(err, why);
    return fail(err, "%s; its logs alone are uploaded as '%s'", why->text, logs.name);
}

int artifact_upload(struct artifact_service *service, const struct run *run,
                    const struct upload *upload, struct artifact *artifact, struct error *err)
{
    AUTO_FREE char *workflow_run = text_slug(service->run_id);
    AUTO_FREE char *receipt = run_path(run, RUN_UPLOAD, workflow_run);
    AUTO_FREE char *url = NULL;
    struct error why;

    if (shape_load(&artifact_shape, artifact, receipt, NULL) > 0)
        return 0;
    artifact_clear(artifact);

    AUTO_CLOSE int fd = open_archive(run, artifact, err);
    if (fd < 0 || create(service, run, upload->retention, artifact, &url, err) < 0)
        return -1;
    if (send_zip(service, url, fd, &upload->progress, artifact, &why) < 0)
        return fail_after_sending_logs(service, run, upload, &why, err);
    note_place(artifact);
    shape_save(&artifact_shape, artifact, receipt, NULL); /* without it, a repeat makes a second */
    return 1;
}
