/* Files and lists of files are kept under their digests. So what an earlier submission or a lost
 * connection has brought is not sent again, any number of sessions can add to them at once, and
 * what a purge has removed is simply asked for. */
#include "remote/receive.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/update.h"
#include "base/digest.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/random.h"
#include "base/text.h"

enum {
    WANTED_IN_A_FRAME = 4096
};

static char *content_path(const struct session *session, const char *digest)
{
    return store_path(&session->context.store, STORE_UPLOADS "/%s", digest);
}

/* Also tells gc that it is in use. */
static bool has_content(const struct session *session, const char *digest, long size)
{
    AUTO_FREE char *path = content_path(session, digest);
    struct stat status;

    return utimensat(AT_FDCWD, path, NULL, 0) == 0 && stat(path, &status) == 0 &&
           (size == UNKNOWN ? status.st_size > 0 : status.st_size == size);
}

static int next_content(struct session *session, struct frame *frame, struct error *err)
{
    while (!session_next(session, 1, frame))
        if (session_is_over(session) || session->call.cancel)
            return fail_as(err, ERROR_STOPPED, "stopped");
    if (frame->type != FRAME_CONTENT || frame->length < DIGEST_LENGTH)
        return fail(err, "the near side has sent something else than a file");
    return 0;
}

static int receive_content(struct session *session, const char *wanted, struct error *err)
{
    const struct store *store = &session->context.store;
    AUTO_FREE char *path = content_path(session, wanted);
    AUTO(digest) struct digest digest = {0};
    AUTO(draft) struct draft draft = {0};
    struct frame frame = {0};

    if (draft_open(&draft, path, 0600, NULL) < 0)
        return store_fail_unwritable(store, err);
    do {
        if (next_content(session, &frame, err) < 0)
            return -1;
        digest_add(&digest, frame.bytes + DIGEST_LENGTH, frame.length - DIGEST_LENGTH);
        if (fd_write(draft.fd, frame.bytes + DIGEST_LENGTH, frame.length - DIGEST_LENGTH) < 0)
            return store_fail_unwritable(store, err);
    } while (frame.length > DIGEST_LENGTH);
    AUTO_FREE char *found = digest_finish(&digest);
    if (!text_same(found, wanted))
        return fail_as(err, ERROR_INPUT, "a file has changed while it was being sent; try again");
    return draft_replace(&draft, NULL) < 0 ? store_fail_unwritable(store, err) : 0;
}

/* All are asked for at once, which costs one round trip. */
static int fetch(struct session *session, struct strv *missing, struct error *err)
{
    AUTO(strv) struct strv wanted = {0};
    AUTO(buf) struct buf frame = {0};

    strv_sort(missing);
    VEC_EACH (digest, missing)
        if (digest == missing->items || !text_same(digest[-1], *digest))
            strv_push(&wanted, *digest);
    for (size_t i = 0; i < wanted.count; i++) {
        buf_puts(&frame, wanted.items[i]);
        if (i + 1 == wanted.count || (i + 1) % WANTED_IN_A_FRAME == 0) {
            link_put(&session->link, FRAME_WANT, frame.data, NULL, 0);
            buf_truncate(&frame, 0);
        }
    }
    VEC_EACH (digest, &wanted)
        if (receive_content(session, *digest, err) < 0)
            return -1;
    return 0;
}

static int note_if_missing(const struct session *session, const char *digest, long size,
                           struct strv *missing, struct error *err)
{
    if (!is_digest(digest))
        return fail(err, "the near side names a file by something that is no digest");
    if (!has_content(session, digest, size))
        strv_push(missing, digest);
    return 0;
}

static int fetch_lists(struct session *session, const struct sent_folder *folder,
                       struct file_index *index, struct error *err)
{
    AUTO(strv) struct strv missing = {0};

    if (folder->lists.count > FILE_LISTS)
        return fail(err, "the near side has sent too many lists of files");
    VEC_EACH (digest, &folder->lists)
        if (note_if_missing(session, *digest, UNKNOWN, &missing, err) < 0)
            return -1;
    if (fetch(session, &missing, err) < 0)
        return -1;
    for (size_t i = 0; i < folder->lists.count; i++) {
        AUTO_FREE char *path = content_path(session, folder->lists.items[i]);

        if (file_read(path, FILE_LIST_BYTES_MAX, &index->lists[i], err) < 0)
            return -1;
    }
    return file_index_sort(index, err);
}

static int fetch_files(struct session *session, const struct file_index *index, struct error *err)
{
    AUTO(strv) struct strv missing = {0};

    VEC_EACH (entry, index)
        if (list_entry_is_file(entry) &&
            note_if_missing(session, entry->content, entry->size, &missing, err) < 0)
            return -1;
    return fetch(session, &missing, err);
}

static int open_content(void *session, const struct list_entry *entry)
{
    AUTO_FREE char *path = content_path(session, entry->content);

    return open(path, O_RDONLY | O_CLOEXEC);
}

char *receive_folder(struct session *session, const struct sent_folder *folder, struct error *err)
{
    const struct store *store = &session->context.store;
    AUTO_FREE char *unique = random_token(12);
    AUTO_FREE char *root = store_path(store, STORE_UPLOADS "/.draft-%s", unique);
    AUTO(file_index) struct file_index index = {0};
    AUTO(update) struct update update = {root, &index, session, open_content};

    if (store_make(store, STORE_UPLOADS, err) < 0 ||
        fetch_lists(session, folder, &index, err) < 0 || fetch_files(session, &index, err) < 0)
        return NULL;
    if (mkdir(root, 0700) < 0) {
        store_fail_unwritable(store, err);
        return NULL;
    }
    /* By the file server's clock. */
    if (update_add(&update, (struct timespec){.tv_sec = (time_t)file_time(root)}, err) == 0)
        return STEAL(root);
    if (errno == ENOSPC || errno == EDQUOT)
        store_fail_unwritable(store, err);
    dir_remove(root, NULL);
    return NULL;
}
