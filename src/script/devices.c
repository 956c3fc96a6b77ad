#include "script/devices.h"

#include <string.h>

#include "base/quote.h"
#include "base/template.h"
#include "base/text.h"
#include "plan/mount.h"
#include "plan/resources.h"
#include "plan/variable.h"

void devices_put_library(struct buf *out, const struct job *job)
{
    static const char *const names[] = {"gpu.sh", "gpu-amd.sh", "gpu-nodes.sh", "gpu-sample.sh",
                                        "job-gpu.sh"};

    for (size_t i = 0; i < COUNT_OF(names) && job_may_have_gpus(job); i++)
        buf_printf(out, "\n%s", template_text(names[i]));
}

void devices_put_gpus(struct buf *out, const struct job *job)
{
    buf_printf(out, "ci_gpus=%d\n", job_gpus(job) > 0);
    if (!job_may_have_gpus(job))
        return;
    buf_printf(out, "ci_gpu_whole=%d ci_gpu_per_node=%ld\n", job_has_whole_nodes(job),
               job_gpus_per_node(job));
    if (job_gpus(job) <= 0)
        buf_puts(out, "! gpu_is_present || ci_gpus=1\n");
}

/* One word, in which only variables and a leading ~ expand. */
static void put_path(struct buf *out, const char *path)
{
    buf_puts(out, *path ? " " : " ''");
    if (*path == '~') {
        buf_puts(out, "\"$HOME\"");
        path++;
    }
    while (*path) {
        AUTO_FREE char *name = variable_take(&path);
        AUTO_FREE char *text = name ? NULL : xstrndup(path, 1 + strcspn(path + 1, "$"));

        if (name) {
            buf_printf(out, "\"$%s\"", name);
        } else {
            quote_word(out, text);
            path += strlen(text);
        }
    }
}

void devices_put_mounts(struct buf *out, const struct job *job)
{
    VEC_EACH (text, &job->mounts) {
        AUTO(mount) struct mount mount = {0};
        AUTO(strv) struct strv names = {0};

        mount_parse(&mount, *text, NULL);
        variable_names(*text, &names);
        VEC_EACH (name, &names)
            buf_printf(out, "    [[ ${%s-} ]] || ci_give_up 1 '$%s, of a mount, is not set'\n",
                       *name, *name);
        buf_puts(out, "    container_mount");
        put_path(out, mount.source);
        put_path(out, text_or(mount.destination, ""));
        buf_puts(out, mount.read_only ? " ro\n" : " rw\n");
    }
}
