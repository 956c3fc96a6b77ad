#include "base/masked_file.h"

#include <errno.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

static ssize_t read_fully(int fd, char *bytes, size_t size, off_t at)
{
    size_t length = 0;

    while (length < size) {
        ssize_t got = TEMP_FAILURE_RETRY(pread(fd, bytes + length, size - length, at));

        if (got < 0)
            return -1;
        if (got == 0)
            break;
        length += (size_t)got;
        at += got;
    }
    return (ssize_t)length;
}

/* Returns how many bytes of the file it has taken. What is around them is read too, so nothing
 * has to be remembered from one call to the next. */
static ssize_t mask_next(const struct masked_file *file, size_t size, struct buf *out)
{
    size_t reach = secrets_reach(file->secrets);
    size_t before = MIN(reach, (size_t)file->at);
    size_t wanted = before + size + reach;
    AUTO_FREE char *window = xrealloc(NULL, wanted);
    ssize_t got = read_fully(file->fd, window, wanted, file->at - (off_t)before);

    if (got <= (ssize_t)before)
        return got < 0 ? -1 : 0;
    /* A mask needs room also where its secret starts in the last byte. */
    size_t most = size - MIN(size - 1, strlen(SECRET_MASK) - 1);
    struct passage passage = {.bytes = window,
                              .length = (size_t)got,
                              .from = before,
                              .to = (size_t)got > before + size ? before + most : (size_t)got,
                              .goes_on = file->growing,
                              .keeps_size = file->keeps_size};
    return (ssize_t)(secrets_mask(file->secrets, &passage, out) - before);
}

ssize_t masked_read(struct masked_file *file, char *bytes, size_t size)
{
    AUTO(buf) struct buf out = {0};
    ssize_t taken = 0;

    if (!secrets_any(file->secrets)) {
        taken = TEMP_FAILURE_RETRY(pread(file->fd, bytes, size, file->at));
        file->at += MAX(taken, 0);
        return taken;
    }
    while (!out.length && (taken = mask_next(file, size, &out)) > 0)
        file->at += taken;
    if (!out.length)
        return taken;
    size_t length = MIN(out.length, size);
    memcpy(bytes, out.data, length);
    return (ssize_t)length;
}
