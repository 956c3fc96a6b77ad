#include "store/logs_url.h"

#include "base/file.h"
#include "plan/site_publish.h"
#include "store/history.h"

enum {
    READ_MAX = 4096
};

char *logs_url_get(const struct run *run)
{
    if (!run->spec.publishes_logs)
        return NULL;
    AUTO_FREE char *path = run_path(run, RUN_LOGS_URL);
    AUTO_CLOSE int fd = file_open_untrusted(path);
    AUTO(buf) struct buf url = {0};

    if (fd < 0 || fd_read(fd, READ_MAX, &url) < 0 || !publish_url_is_valid(url.data))
        return NULL;
    return buf_take(&url);
}

/* The history goes first: once the file is there, nobody comes back to it. */
int logs_url_set(const struct run *run, const char *url, struct error *err)
{
    AUTO_FREE char *path = run_path(run, RUN_LOGS_URL);

    if (history_set_logs_url(&run->store, run->id, url, err) < 0)
        return -1;
    return file_replace(path, url, err);
}
