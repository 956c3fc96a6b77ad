#include "artifact/download.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "archive/staging.h"
#include "artifact/linked.h"
#include "base/digest.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/text.h"
#include "github/api.h"

enum {
    PIPE_SIZE = 1024 * 1024,
    CHUNK_SIZE = 256 * 1024,
    SILENCE_SECONDS = 30
};

/* Takes the artifact's bytes. They go to a file, or through a pipe to a thread that unpacks them
 * meanwhile; either way into a staging folder. */
struct receiver {
    const struct artifact *artifact;
    struct download *download;
    struct staging staging;
    struct digest digest;
    long received;
    bool unpacks;
    int out;
    int unpacker_in; /* the thread's end of the pipe; -1 when there is no thread */
    pthread_t unpacker;
    struct error unpack_error;
    bool unpack_failed;
};

static void *unpack_in_background(void *context)
{
    struct receiver *receiver = context;
    struct download *download = receiver->download;
    AUTO_CLOSE int in = receiver->unpacker_in; /* closing it early stops the download */
    char rest[4096];

    if (unpack(in, receiver->staging.path, &download->limits, &download->totals,
               &receiver->unpack_error) < 0) {
        receiver->unpack_failed = true;
        return NULL;
    }
    /* The digest covers a zip's index too. */
    while (read(in, rest, sizeof(rest)) > 0)
        continue;
    return NULL;
}

/* Ends the stream, and waits until all of it is on the disk. */
static int receiver_finish(struct receiver *receiver, struct error *err)
{
    int closed = receiver->out < 0 ? 0 : close(receiver->out);

    receiver->out = -1;
    if (receiver->unpacker_in >= 0)
        pthread_join(receiver->unpacker, NULL);
    receiver->unpacker_in = -1;
    if (receiver->unpack_failed)
        return fail_from(err, &receiver->unpack_error);
    return closed < 0 ? fail_errno(err, "cannot write in '%s'", receiver->download->folder) : 0;
}

static void receiver_clear(struct receiver *receiver)
{
    receiver_finish(receiver, NULL);
    staging_clear(&receiver->staging);
    digest_clear(&receiver->digest);
    receiver->received = 0;
    receiver->unpack_failed = false;
}

/* An artifact that was uploaded unzipped has the name and the media type of its file. Clients have
 * called a zip "application/zip", "application/x-zip-compressed" and just "zip". */
static bool is_unzipped(const struct artifact *artifact, const struct http_reply *reply)
{
    const char *type = text_or(strmap_get(&reply->headers, "content-type"), "zip");
    const char *file = text_or(strmap_get(&reply->headers, "content-disposition"), "");

    if (text_starts(type, "zip") || strstr(type, "/zip") || strstr(type, "/x-zip"))
        return false;
    return !strstr(file, ".zip") && (*file || strchr(artifact->name, '.'));
}

static int open_file(struct receiver *receiver, const char *extension)
{
    AUTO_FREE char *name = text_slug(receiver->artifact->name);
    AUTO_FREE char *path = xasprintf("%s/%s%s", receiver->staging.path, name, extension);

    receiver->out = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    return receiver->out;
}

static int open_unpacker(struct receiver *receiver)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    fcntl(ends[1], F_SETPIPE_SZ, PIPE_SIZE);
    receiver->unpacker_in = ends[0];
    receiver->out = ends[1];
    receiver->unpacker = signals_start_thread(unpack_in_background, receiver);
    return 0;
}

/* `reply` is NULL for an archive that is not GitHub's. */
static int open_destination(struct receiver *receiver, const struct http_reply *reply)
{
    const char *name = receiver->artifact->name;
    bool unzipped = reply && is_unzipped(receiver->artifact, reply);
    bool is_archive = !unzipped || text_ends(name, ".tar.gz") || text_ends(name, ".tgz");

    receiver->unpacks = is_archive && !receiver->download->packed;
    if (receiver->unpacks)
        return open_unpacker(receiver);
    if (!reply)
        return open_file(receiver, ".tar.gz");
    return open_file(receiver, unzipped ? "" : ".zip");
}

static int receiver_start(void *context, const struct http_reply *reply, struct error *err)
{
    struct receiver *receiver = context;
    const struct download *download = receiver->download;

    receiver_clear(receiver);
    if (staging_open(&receiver->staging, download->folder, err) < 0)
        return -1;
    if (open_destination(receiver, receiver->artifact->run ? NULL : reply) < 0)
        return fail_errno(err, "cannot write in '%s'", download->folder);
    return 0;
}

static int receiver_write(void *context, const void *bytes, size_t length, struct error *err)
{
    struct receiver *receiver = context;
    const struct download *download = receiver->download;

    receiver->received += (long)length;
    if (receiver->received > download->limits.bytes)
        return fail_as(err, ERROR_TOO_LARGE, "it is larger than the limit of %ld bytes",
                       download->limits.bytes);
    if (receiver->artifact->digest)
        digest_add(&receiver->digest, bytes, length);
    if (fd_write(receiver->out, bytes, length) < 0) {
        fail_errno(err, "cannot write in '%s'", download->folder);
        receiver_finish(receiver, err); /* the unpacker knows why it hung up */
        return -1;
    }
    byte_progress_show(&download->progress, receiver->received, receiver->artifact->bytes);
    return 0;
}

static int receive_local(struct receiver *receiver, struct error *err)
{
    const char *path = receiver->artifact->path;
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    AUTO_FREE char *chunk = xcalloc(1, CHUNK_SIZE);
    int signals = signals_count();
    ssize_t got = -1;

    if (fd >= 0 && receiver_start(receiver, NULL, err) < 0)
        return -1;
    while (fd >= 0 && (got = TEMP_FAILURE_RETRY(read(fd, chunk, CHUNK_SIZE))) > 0) {
        if (signals_count() != signals)
            return fail_as(err, ERROR_STOPPED, "interrupted");
        if (receiver_write(receiver, chunk, (size_t)got, err) < 0)
            return -1;
    }
    return got < 0 ? fail_errno(err, "cannot read '%s'", path) : 0;
}

static int fail_expired(const struct artifact *artifact, struct error *err)
{
    return fail_as(err, ERROR_MISSING,
                   "it has expired%s%s; the cluster's store may still have it (leave out --repo)",
                   artifact->expires ? " at " : "", text_or(artifact->expires, ""));
}

static int receive_github(struct receiver *receiver, struct client *client, struct error *err)
{
    const struct artifact *artifact = receiver->artifact;
    struct http_sink sink = {receiver_start, receiver_write, receiver};
    struct error why;

    if (artifact->expired)
        return fail_expired(artifact, err);
    if (api_download_artifact(client, artifact->id, &sink, &why) == 0)
        return receiver->staging.path ? 0 : fail(err, "GitHub sent nothing");
    if (why.kind == ERROR_MISSING)
        fail_context(&why, "it has expired or was deleted");
    return fail_from(err, &why);
}

/* The server is not GitHub, whatever its name, so it gets neither the client nor its token. */
static int receive_published(struct receiver *receiver, struct error *err)
{
    AUTO_FREE char *url = linked_archive_url(receiver->artifact->url);
    AUTO(http) struct http http = {0};
    AUTO(http_reply) struct http_reply reply = {0};
    struct http_sink sink = {receiver_start, receiver_write, receiver};
    struct http_request request = {.url = url, .sink = &sink, .budget = SILENCE_SECONDS};

    if (http_send(&http, &request, &reply, err) < 0)
        return -1;
    if (reply.status == 404 || reply.status == 410)
        return fail_as(err, ERROR_MISSING, "%s is not there any more", url);
    if (reply.status / 100 != 2)
        return fail(err, "%s answers with HTTP %ld; try it in a browser", url, reply.status);
    return receiver->staging.path ? 0 : fail(err, "%s is empty", url);
}

static int receive(struct receiver *receiver, struct client *client, struct error *err)
{
    if (receiver->artifact->path)
        return receive_local(receiver, err);
    if (artifact_is_published(receiver->artifact))
        return receive_published(receiver, err);
    return receive_github(receiver, client, err);
}

static int check_digest(struct receiver *receiver, struct error *err)
{
    const char *expected = receiver->artifact->digest;
    AUTO_FREE char *digits = digest_finish(&receiver->digest);
    AUTO_FREE char *actual = xasprintf("sha256:%s", digits);

    if (!expected || strcasecmp(expected, actual) == 0)
        return 0;
    return fail(err, "it is corrupt: its digest is %s, and GitHub has %.80s", actual, expected);
}

/* What came before the limit starts with the logs. It goes to a folder of its own: it has met no
 * checksum, and must not be in the way of a download with a higher limit. */
static void keep_partial(struct receiver *receiver)
{
    struct download *download = receiver->download;

    receiver_finish(receiver, NULL);
    if (!download->totals.files)
        return;
    replace(&receiver->staging.target, path_join(download->folder, DOWNLOAD_PARTIAL));
    download->partial = staging_commit(&receiver->staging, NULL) == 0;
}

int artifact_download(struct client *client, const struct artifact *artifact,
                      struct download *download, struct error *err)
{
    AUTO(receiver)
    struct receiver receiver = {
        .artifact = artifact, .download = download, .out = -1, .unpacker_in = -1};

    if (receive(&receiver, client, err) < 0 || check_digest(&receiver, err) < 0 ||
        receiver_finish(&receiver, err) < 0) {
        if (err->kind == ERROR_TOO_LARGE)
            keep_partial(&receiver);
        return -1;
    }
    if (!receiver.unpacks)
        download->totals = (struct unpack_totals){.files = 1, .bytes = receiver.received};
    return staging_commit(&receiver.staging, err);
}
