#include "store/run_environment.h"

#include <string.h>
#include <unistd.h>

#include "base/file.h"

enum {
    BYTES_MAX = 16 * 1024 * 1024
};

/* As in /proc/PID/environ, which the job's script can read too. */
int run_environment_save(const struct run *run, const struct strmap *env, struct error *err)
{
    AUTO_FREE char *path = run_path(run, RUN_ENVIRONMENT);
    AUTO(buf) struct buf text = {0};
    AUTO(draft) struct draft draft = {0};

    VEC_EACH (pair, env) {
        buf_printf(&text, "%s=%s", pair->key, pair->value);
        buf_putc(&text, '\0');
    }
    if (draft_open(&draft, path, 0600, NULL) < 0 ||
        fd_write(draft.fd, text.data, text.length) < 0 || draft_replace(&draft, NULL) < 0)
        return store_fail_unwritable(&run->store, err);
    return 0;
}

int run_environment_load(const struct run *run, struct strmap *env, struct error *err)
{
    AUTO_FREE char *path = run_path(run, RUN_ENVIRONMENT);
    AUTO(buf) struct buf text = {0};

    strmap_merge(env, &run->spec.inherited);
    if (run->spec.has_environment && file_read(path, BYTES_MAX, &text, err) < 0)
        return -1;
    for (size_t at = 0; at < text.length; at += strlen(text.data + at) + 1)
        strmap_assign(env, text.data + at);
    return 0;
}

void run_environment_remove(const struct run *run)
{
    AUTO_FREE char *environment = run_path(run, RUN_ENVIRONMENT);
    AUTO_FREE char *named = run_path(run, RUN_VARIABLES);

    unlink(environment);
    unlink(named);
}
