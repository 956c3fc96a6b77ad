/* Files and lists of files are kept under their digests. So what an earlier submission or a lost
 * connection has brought is not sent again, any number of sessions can add to them at once, and
 * what a purge has removed is simply asked for. */
#include "remote/receive.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "archive/file_list.h"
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

struct visit {
    struct session *session;
    struct strv missing;
    char *root;
    long time;
};

static void visit_clear(struct visit *visit)
{
    strv_clear(&visit->missing);
    free(visit->root);
}

static bool is_file(const struct list_entry *entry)
{
    return entry->kind == ENTRY_FILE || entry->kind == ENTRY_PROGRAM;
}

static int note_if_missing(struct visit *visit, const char *digest, long size, struct error *err)
{
    if (!is_digest(digest))
        return fail(err, "the near side names a file by something that is no digest");
    if (!has_content(visit->session, digest, size))
        strv_push(&visit->missing, digest);
    return 0;
}

static int check_entry(struct visit *visit, const struct list_entry *entry, struct error *err)
{
    return is_file(entry) ? note_if_missing(visit, entry->content, entry->size, err) : 0;
}

static int place_entry(struct visit *visit, const struct list_entry *entry, struct error *err)
{
    AUTO_FREE char *path = is_file(entry) ? content_path(visit->session, entry->content) : NULL;
    AUTO_CLOSE int content = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (path && content < 0)
        return fail_errno(err, "cannot read '%s'", path);
    if (file_list_place(visit->root, entry, content, visit->time, err) == 0)
        return 0;
    return errno == ENOSPC || errno == EDQUOT
               ? store_fail_unwritable(&visit->session->context.store, err)
               : -1;
}

static int each_entry(struct visit *visit, const struct sent_folder *folder,
                      int (*act)(struct visit *, const struct list_entry *, struct error *),
                      struct error *err)
{
    VEC_EACH (digest, &folder->lists) {
        AUTO_FREE char *path = content_path(visit->session, *digest);
        AUTO(buf) struct buf list = {0};
        struct list_entry entry;
        size_t at = 0;
        int status = file_read(path, FILE_LIST_BYTES_MAX, &list, err);

        while (status >= 0 && (status = file_list_next(&list, &at, &entry, err)) > 0)
            status = act(visit, &entry, err);
        if (status < 0)
            return -1;
    }
    return 0;
}

char *receive_folder(struct session *session, const struct sent_folder *folder, struct error *err)
{
    const struct store *store = &session->context.store;
    AUTO_FREE char *unique = random_token(12);
    AUTO(visit) struct visit visit = {session};

    if (store_make(store, STORE_UPLOADS, err) < 0)
        return NULL;
    VEC_EACH (digest, &folder->lists)
        if (note_if_missing(&visit, *digest, UNKNOWN, err) < 0)
            return NULL;
    if (fetch(session, &visit.missing, err) < 0)
        return NULL;
    strv_clear(&visit.missing);
    if (each_entry(&visit, folder, check_entry, err) < 0 || fetch(session, &visit.missing, err) < 0)
        return NULL;

    visit.root = store_path(store, STORE_UPLOADS "/.draft-%s", unique);
    if (mkdir(visit.root, 0700) < 0) {
        store_fail_unwritable(store, err);
        return NULL;
    }
    /* One time for all, by the file server's clock, so that make finds nothing out of date. */
    visit.time = (long)file_time(visit.root);
    if (each_entry(&visit, folder, place_entry, err) == 0)
        return STEAL(visit.root);
    dir_remove(visit.root, NULL);
    return NULL;
}
