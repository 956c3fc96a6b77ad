#include "remote/upload.h"

#include <fcntl.h>
#include <glob.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "archive/tree.h"
#include "base/digest.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/signals.h"
#include "base/text.h"
#include "git/files.h"

struct walk {
    const struct selection *selection;
    char *state; /* the folder that is never sent, without links */
    char *top;
    bool only_git; /* what is in a .git, in place of all else */
    struct strv paths;
};

static void walk_clear(struct walk *walk)
{
    free(walk->state);
    free(walk->top);
    strv_clear(&walk->paths);
}

static int add_children(struct walk *walk, const char *path, bool whole, struct error *err);

static int add_path(struct walk *walk, const char *path, bool whole, struct error *err)
{
    AUTO_FREE char *source = path_join(walk->top, path);
    AUTO_FREE char *repository = path_join(source, ".git");
    struct stat status;

    if ((!walk->only_git && text_same(basename(path), ".git")) ||
        (walk->state && path_below(source, walk->state)))
        return 0;
    if (!walk->only_git || text_starts(path, ".git") || strstr(path, "/.git"))
        strv_push(&walk->paths, path);
    if (lstat(source, &status) < 0 || !S_ISDIR(status.st_mode))
        return 0;
    return whole || file_exists(repository) ? add_children(walk, path, whole, err) : 0;
}

/* `path` is "" for the top. */
static int add_children(struct walk *walk, const char *path, bool whole, struct error *err)
{
    AUTO_FREE char *folder = path_join(walk->top, path);
    AUTO(strv) struct strv names = {0};
    int listed = whole ? 0 : git_files(folder, &names, err);

    if (listed < 0)
        return -1;
    if (!listed) {
        AUTO_CLOSE int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

        if (fd < 0 || tree_names(fd, &names) < 0)
            return fail_errno(err, "cannot read '%s'", folder);
    }
    VEC_EACH (name, &names) {
        /* git puts a slash after a repository that is no submodule. */
        int length = (int)strlen(*name) - text_ends(*name, "/");
        AUTO_FREE char *below = xasprintf("%s%s%.*s", path, *path ? "/" : "", length, *name);

        if (add_path(walk, below, !listed, err) < 0)
            return -1;
    }
    return 0;
}

static int add_matches(struct walk *walk, const char *pattern, struct error *err)
{
    glob_t found;
    int status = 0;

    if (glob(pattern, 0, NULL, &found) != 0)
        return fail_as(err, ERROR_INPUT, "--send: nothing matches '%s'", pattern);
    for (size_t i = 0; i < found.gl_pathc && status == 0; i++) {
        AUTO_FREE char *real = realpath(found.gl_pathv[i], NULL);
        const char *path = real ? path_below(real, walk->top) : NULL;

        if (!path)
            status =
                fail_as(err, ERROR_INPUT, "--send: '%s' is outside this folder", found.gl_pathv[i]);
        else
            status = (*path ? add_path : add_children)(walk, path, true, err);
    }
    globfree(&found);
    return status;
}

static int find_paths(struct walk *walk, struct error *err)
{
    const struct selection *selection = walk->selection;

    if (!selection->folder)
        return 0;
    walk->top = realpath(selection->folder, NULL);
    walk->state = selection->except ? realpath(selection->except, NULL) : NULL;
    if (!walk->top)
        return fail_errno(err, "cannot read '%s'", selection->folder);
    if (add_children(walk, "", selection->whole, err) < 0)
        return -1;
    for (size_t i = 0; selection->patterns && i < selection->patterns->count; i++)
        if (add_matches(walk, selection->patterns->items[i], err) < 0)
            return -1;
    strv_sort(&walk->paths);
    return 0;
}

static int add_file(struct upload_queue *queue, struct buf *lists, const char *source,
                    const char *path, struct error *err)
{
    char *digest = NULL;
    int status = file_list_add(lists, source, path, &digest, err);

    if (digest)
        *VEC_PUSH(&queue->contents) = (struct content){digest, xstrdup(source)};
    return signals_count() ? fail_as(err, ERROR_STOPPED, "stopped") : status;
}

static int add_files(struct upload_queue *queue, struct buf *lists, const struct walk *walk,
                     struct error *err)
{
    const struct strmap *extra = walk->selection->extra;

    VEC_EACH (path, &walk->paths) {
        AUTO_FREE char *source = path_join(walk->top, *path);

        if ((path > walk->paths.items && text_same(path[-1], *path)) ||
            (extra && strmap_get(extra, *path)))
            continue;
        if (add_file(queue, lists, source, *path, err) < 0)
            return -1;
    }
    for (size_t i = 0; extra && i < extra->count; i++)
        if (add_file(queue, lists, extra->items[i].value, extra->items[i].key, err) < 0)
            return -1;
    return 0;
}

static int by_digest(const void *left, const void *right)
{
    return strncmp(((const struct content *)left)->digest, ((const struct content *)right)->digest,
                   DIGEST_LENGTH);
}

static int add_history(struct upload_queue *queue, struct buf *lists, const char *folder,
                       struct error *err)
{
    AUTO(walk) struct walk walk = {&(struct selection){folder, .whole = true}, .only_git = true};

    return find_paths(&walk, err) < 0 ? -1 : add_files(queue, lists, &walk, err);
}

int upload_add(struct upload_queue *queue, struct call_message *call,
               const struct selection *selection, struct error *err)
{
    AUTO(walk) struct walk walk = {selection};
    struct sent_folder *folder = shape_push(&sent_folder_shape, &call->folders);
    struct buf lists[FILE_LISTS] = {0};
    int status = find_paths(&walk, err) < 0 ? -1 : add_files(queue, lists, &walk, err);

    if (status == 0 && selection->history)
        status = add_history(queue, lists, selection->history, err);
    for (size_t i = 0; i < FILE_LISTS; i++) {
        struct digest digest = {0};

        if (!lists[i].length)
            continue;
        digest_add(&digest, lists[i].data, lists[i].length);
        struct content *content = VEC_PUSH(&queue->contents);
        *content = (struct content){digest_finish(&digest), NULL, lists[i]};
        strv_push(&folder->lists, content->digest);
    }
    if (queue->contents.count)
        qsort(queue->contents.items, queue->contents.count, sizeof(struct content), by_digest);
    return status;
}

int upload_want(struct upload_queue *queue, const struct frame *frame, struct error *err)
{
    for (size_t at = 0; at + DIGEST_LENGTH <= frame->length; at += DIGEST_LENGTH) {
        struct content key = {(char *)frame->bytes + at};
        const struct content *found = queue->wanted.count < queue->contents.count
                                          ? bsearch(&key, queue->contents.items,
                                                    queue->contents.count, sizeof(key), by_digest)
                                          : NULL;

        if (!found)
            return fail(err, "the far side asks for a file that it was not offered");
        *VEC_PUSH(&queue->wanted) = found;
    }
    return 0;
}

static ssize_t read_chunk(const struct content *content, long offset, char *chunk)
{
    if (content->source) {
        AUTO_CLOSE int fd = file_open_untrusted(content->source);

        return fd < 0 ? -1 : pread(fd, chunk, FRAME_CHUNK, offset);
    }
    size_t length = MIN(content->list.length - (size_t)offset, FRAME_CHUNK);
    memcpy(chunk, content->list.data + offset, length);
    return (ssize_t)length;
}

int upload_send(struct upload_queue *queue, struct link *link, struct error *err)
{
    static char chunk[FRAME_CHUNK];

    while (queue->next < queue->wanted.count && link_backlog(link) < FRAME_CHUNK && !link->broken) {
        const struct content *content = queue->wanted.items[queue->next];
        ssize_t got = read_chunk(content, queue->offset, chunk);

        if (got < 0)
            return fail_errno(err, "cannot read '%s'", content->source);
        link_put(link, FRAME_CONTENT, content->digest, chunk, (size_t)got);
        queue->offset = got ? queue->offset + got : 0;
        queue->next += !got;
    }
    return 0;
}

void upload_restart(struct upload_queue *queue)
{
    free(STEAL(queue->wanted.items));
    queue->wanted.count = queue->next = 0;
    queue->offset = 0;
}

void upload_queue_clear(struct upload_queue *queue)
{
    upload_restart(queue);
    VEC_EACH (content, &queue->contents) {
        free(content->digest);
        free(content->source);
        buf_clear(&content->list);
    }
    free(queue->contents.items);
}
