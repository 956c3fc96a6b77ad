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
    PAGE_MAX = 256 * 1024 * 1024,
    NAMES_MAX = 5
};

static int create(struct artifact_service *service, const struct run *run, long retention,
                  struct artifact_draft *draft, struct error *err)
{
    AUTO_FREE char *wanted = artifact_name(run);
    const char *tag = artifact_tag(run);
    bool has_tag = text_ends(wanted, tag);
    AUTO_FREE char *tagged = has_tag ? xstrdup(wanted) : xasprintf("%s-%s", wanted, tag);

    for (int number = has_tag; number <= NAMES_MAX; number++) {
        replace(&draft->name, number < 2 ? xstrdup(number ? tagged : wanted)
                                         : xasprintf("%s-%d", tagged, number));
        if (draft->type)
            replace(&draft->name, artifact_page_name(draft->name));
        int created = artifact_service_create(service, draft, retention, err);

        if (created != 0)
            return created < 0 ? -1 : 0;
    }
    return fail(err, "the workflow run has an artifact named '%s' already", draft->name);
}

static int put_bytes(struct artifact_service *service, struct artifact_draft *draft,
                     const struct buf *bytes, struct error *err)
{
    struct http_request content = {.body = bytes->data, .body_length = bytes->length};

    return artifact_service_put(service, draft, content, err);
}

static int finish(struct artifact_service *service, const struct artifact_draft *draft, long bytes,
                  const char *sha256, struct artifact *artifact, struct error *err)
{
    artifact->name = xstrdup(draft->name);
    artifact->bytes = bytes;
    artifact->digest = xasprintf("sha256:%s", sha256);
    artifact->id = artifact_service_finish(service, draft, bytes, artifact->digest, err);
    return artifact->id < 0 ? -1 : 0;
}

static int send_zip(struct artifact_service *service, struct artifact_draft *draft, int fd,
                    const struct byte_progress *progress, struct artifact *artifact,
                    struct error *err)
{
    AUTO(zip_stream) struct zip_stream zip = {0};

    if (zip_stream_open(&zip, fd, "logs.tar.gz", err) < 0 ||
        put_bytes(service, draft, &zip.head, err) < 0)
        return -1;
    for (off_t at = 0; at < zip.length; at += BLOCK_SIZE) {
        struct http_source part = {fd, at, MIN(BLOCK_SIZE, zip.length - at)};

        byte_progress_show(progress, at, zip.length);
        if (artifact_service_put(service, draft, (struct http_request){.source = &part}, err) < 0)
            return -1;
    }
    if (zip_stream_finish(&zip, err) < 0 || put_bytes(service, draft, &zip.tail, err) < 0)
        return -1;
    return finish(service, draft, (long)(zip.head.length + zip.tail.length) + zip.length,
                  zip.sha256, artifact, err);
}

/* The artifact's `path` becomes that of the archive, or NULL if there is none. */
static int describe_run(const struct run *run, struct artifact *artifact, struct error *err)
{
    AUTO(result) struct result result = {0};
    int finished = run_result(run, &result, err);

    if (finished < 0)
        return -1;
    if (!finished)
        return fail(err, "it is not finished: 'slurm-ci wait' or 'slurm-ci cancel' comes first");
    artifact->run = xstrdup(run->id);
    artifact->verdict = xstrdup(verdict_names[result.verdict]);
    artifact->commit = xstrdup(result.origin.commit);
    artifact->branch = xstrdup(result.origin.branch);
    artifact->path = xstrdup(result.archive);
    return 0;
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
    AUTO(artifact_draft) struct artifact_draft draft = {0};

    if (fd < 0 || create(service, run, upload->retention, &draft, NULL) < 0 ||
        send_zip(service, &draft, fd, &upload->progress, &logs, NULL) < 0)
        return fail_from(err, why);
    return fail(err, "%s; its logs alone are uploaded as '%s'", why->text, logs.name);
}

static int upload_archive(struct artifact_service *service, const struct run *run,
                          const struct upload *upload, struct artifact *artifact, struct error *err)
{
    AUTO(artifact_draft) struct artifact_draft draft = {0};
    struct error why;

    if (!artifact->path)
        return fail(err, "its archive could not be written when it ended");
    AUTO_CLOSE int fd = open(artifact->path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(err, "cannot read '%s'", artifact->path);
    if (create(service, run, upload->retention, &draft, err) < 0)
        return -1;
    if (send_zip(service, &draft, fd, &upload->progress, artifact, &why) < 0)
        return fail_after_sending_logs(service, run, upload, &why, err);
    return 0;
}

static int upload_page(struct artifact_service *service, const struct run *run,
                       const struct upload *upload, struct artifact *artifact, struct error *err)
{
    AUTO(artifact_draft) struct artifact_draft draft = {.type = "text/html"};
    AUTO(buf) struct buf page = {0};
    struct digest digest = {0};

    replace(&artifact->path, run_path(run, RUN_PAGE));
    if (file_read(artifact->path, PAGE_MAX, &page, err) < 0 ||
        create(service, run, upload->retention, &draft, err) < 0 ||
        put_bytes(service, &draft, &page, err) < 0)
        return -1;
    digest_add(&digest, page.data, page.length);

    AUTO_FREE char *sha256 = digest_finish(&digest);
    return finish(service, &draft, (long)page.length, sha256, artifact, err);
}

int artifact_upload(struct artifact_service *service, const struct run *run,
                    const struct upload *upload, struct artifact *artifact, struct error *err)
{
    AUTO_FREE char *workflow_run = text_slug(service->run_id);
    AUTO_FREE char *receipt = upload->page ? run_path(run, RUN_PAGE_UPLOAD, workflow_run)
                                           : run_path(run, RUN_UPLOAD, workflow_run);

    if (shape_load(&artifact_shape, artifact, receipt, NULL) > 0)
        return 0;
    artifact_clear(artifact);
    if (describe_run(run, artifact, err) < 0 ||
        (upload->page ? upload_page : upload_archive)(service, run, upload, artifact, err) < 0)
        return -1;
    note_place(artifact);
    shape_save(&artifact_shape, artifact, receipt, NULL); /* without it, a repeat makes a second */
    return 1;
}
