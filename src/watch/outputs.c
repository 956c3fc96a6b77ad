#include "watch/outputs.h"

#include <sys/stat.h>

#include "base/dir.h"
#include "base/file.h"
#include "cli/say.h"

static int check(const char *option, const char *path, struct error *err)
{
    AUTO(draft) struct draft draft = {0};
    struct stat status;

    if (!path)
        return 0;
    bool exists = stat(path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return fail(err, "%s: '%s' is a folder; name a file", option, path);
    if (exists && !S_ISREG(status.st_mode))
        return 0;
    AUTO_FREE char *folder = path_folder(path);
    if (dir_make(folder, 0777, err) < 0 || draft_open(&draft, path, 0600, err) < 0)
        return fail_context(err, "%s", option);
    return 0;
}

int outputs_check(const struct outputs *outputs, struct error *err)
{
    if (check("--result", outputs->result, err) < 0)
        return -1;
    return check("--archive", outputs->archive, err);
}

void outputs_copy(const struct outputs *outputs, const struct result *result)
{
    AUTO_FREE char *text = outputs->result ? result_format(result) : NULL;
    struct error err;

    if (outputs->archive && result->archive &&
        file_copy(result->archive, outputs->archive, &err) < 0)
        say("--archive: %s", err.text);
    if (text && file_export(outputs->result, text, &err) < 0)
        say("--result: %s", err.text);
}
