#include "base/install.h"

#include <string.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

char *install_program(void)
{
    char *path = realpath("/proc/self/exe", NULL);

    return path ? path : xstrdup(INSTALL_BINDIR "/slurm-ci");
}

/* What was configured below the prefix has moved with the program. */
static char *relocate(const char *configured, const char *name)
{
    AUTO_FREE char *program = install_program();
    AUTO_FREE char *folder = path_folder(program);
    const char *bin = path_below(INSTALL_BINDIR, INSTALL_PREFIX);
    const char *rest = path_below(configured, INSTALL_PREFIX);

    if (!bin || !rest || !text_ends(folder, bin))
        return path_join(configured, name);
    return xasprintf("%.*s%s/%s", (int)(strlen(folder) - strlen(bin)), folder, rest, name);
}

char *install_libexec(const char *name)
{
    AUTO_FREE char *program = install_program();
    AUTO_FREE char *folder = path_folder(program);
    AUTO_FREE char *beside = path_join(folder, name);

    return file_exists(beside) ? STEAL(beside) : relocate(INSTALL_LIBEXECDIR, name);
}

char *install_sysconf(const char *name)
{
    return relocate(INSTALL_SYSCONFDIR, name);
}
