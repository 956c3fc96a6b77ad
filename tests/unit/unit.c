#include "unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

struct group {
    const char *name;
    int (*run)(void);
};

static VEC(struct group) groups;

void unit_register(const char *name, int (*run)(void))
{
    *VEC_PUSH(&groups) = (struct group){name, run};
}

void unit_assert_contains(const char *text, const char *part, const char *file, int line)
{
    if (text && strstr(text, part))
        return;
    print_error("\"%s\" does not contain \"%s\"\n", text ? text : "(null)", part);
    _fail(file, line);
}

void unit_backdate(const char *path, long seconds)
{
    struct timespec then = {.tv_sec = time(NULL) - seconds};

    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){then, then}, 0), 0);
}

void unit_write(const char *path, const char *text)
{
    AUTO_FREE char *folder = path_folder(path);

    assert_int_equal(dir_make(folder, 0700, NULL), 0);
    assert_int_equal(file_replace(path, text, NULL), 0);
}

char *unit_source(const char *name)
{
    return path_join(TESTS_SOURCE_DIR, name);
}

unsigned unit_random(uint64_t *seed, unsigned bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return (unsigned)(*seed >> 33) % bound;
}

int main(int argc, char **argv)
{
    int failed = 0;
    int ran = 0;

    VEC_EACH (group, &groups) {
        AUTO_FREE char *folder =
            path_join(text_or(getenv("TMPDIR"), "/tmp"), "slurm-ci-unit-XXXXXX");

        if (argc > 1 && !text_same(argv[1], group->name))
            continue;
        if (!mkdtemp(folder) || chdir(folder) < 0) {
            perror(folder);
            return 1;
        }
        failed += group->run();
        ran++;
        dir_remove(folder, NULL);
    }
    return failed || !ran;
}
