/* Turns are numbered files that name their process, and the highest one counts. Taking over is
 * claiming the next number, so two processes that find the same one dead cannot both succeed. */
#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <semaphore.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/process.h"
#include "base/signals.h"
#include "base/text.h"

enum {
    HEARTBEAT = 30,
    SILENCE = 10 * 60,
    IDENTITY_MAX = 1024
};

struct turn_holder {
    char *path;
    pthread_t thread;
    sem_t ended;
};

/* The highest number, or 0. Removes those below `floor`. */
static long latest(const char *folder, long floor)
{
    AUTO(strv) struct strv names = {0};
    long highest = 0;

    dir_list(folder, &names, NULL);
    VEC_EACH (name, &names) {
        AUTO_FREE char *path = path_join(folder, *name);
        long number = text_count(*name);

        if (number > highest)
            highest = number;
        if (number < floor)
            unlink(path);
    }
    return highest;
}

static bool is_held(const char *folder, long number)
{
    AUTO_FREE char *path = xasprintf("%s/%ld", folder, number);
    AUTO(buf) struct buf identity = {0};

    if (file_read(path, IDENTITY_MAX, &identity, NULL) < 0 || !identity.length)
        return false;
    return process_holds(identity.data, path, SILENCE);
}

static void *show_life(void *context)
{
    struct turn_holder *holder = context;

    while (sem_timedwait(&holder->ended, &(struct timespec){.tv_sec = time(NULL) + HEARTBEAT}) < 0)
        utimensat(AT_FDCWD, holder->path, NULL, 0);
    return NULL;
}

int turn_take(struct turn *turn, const char *folder, struct error *err)
{
    if (dir_make(folder, 0700, err) < 0)
        return -1;
    long number = latest(folder, 0);
    if (is_held(folder, number))
        return 0;

    AUTO_FREE char *path = xasprintf("%s/%ld", folder, ++number);
    AUTO_FREE char *identity = process_identity();
    int claimed = file_claim(path, identity, err);
    if (claimed <= 0)
        return claimed;
    /* Others may have come and gone since we looked, and left our number free again. */
    if (latest(folder, number) != number)
        return 0;
    turn->holder = xcalloc(1, sizeof(*turn->holder));
    turn->holder->path = STEAL(path);
    sem_init(&turn->holder->ended, 0, 0);
    turn->holder->thread = signals_start_thread(show_life, turn->holder);
    return 1;
}

void turn_clear(struct turn *turn)
{
    struct turn_holder *holder = STEAL(turn->holder);
    int saved = errno;

    if (!holder)
        return;
    sem_post(&holder->ended);
    pthread_join(holder->thread, NULL);
    sem_destroy(&holder->ended);
    /* Emptied, not removed: numbers must only rise. */
    AUTO_CLOSE int fd = open(holder->path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    free(holder->path);
    free(holder);
    errno = saved;
}
