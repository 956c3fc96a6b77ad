#include "base/mark.h"

#include <errno.h>
#include <unistd.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"

bool mark_set(const char *folder, const char *name, const char *text)
{
    AUTO_FREE char *path = path_join(folder, name);
    AUTO_FREE char *line = text_line(text, 1000);

    return symlink(line, path) == 0 || errno == EEXIST;
}

char *mark_get(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);

    return file_link_text(path);
}
