#include "script/exports.h"

#include "base/quote.h"
#include "plan/exports.h"
#include "script/pattern.h"

static void put_calls(struct buf *out, const struct job *job, const struct step *step,
                      const struct strv *named, bool also_extending)
{
    VEC_EACH (export, &job->exports) {
        AUTO_FREE char *name = export_name(*export);
        AUTO(strv) struct strv words = {0};

        if (strv_has(named, name) || (step && strmap_get(&step->env, name)) ||
            (!also_extending && export_extends(*export)))
            continue;
        strv_push_all(&words, "ci_export", name, NULL);
        pattern_split(export_text(*export), &words);
        buf_puts(out, "    ");
        quote_words(out, &words);
        buf_putc(out, '\n');
    }
}

/* What cannot be built is no fault for `prepare`, which has none of Slurm's variables, nor outside
 * a container, where the values serve only mounts and patterns. */
void exports_put(struct buf *out, const struct job *job, const struct step *step,
                 const struct strv *named)
{
    bool in_container = step && job->container;

    if (!job->exports.count)
        return;
    put_calls(out, job, step, named, !in_container);
    if (in_container) {
        buf_puts(out, "    ci_exports() {\n");
        put_calls(out, job, step, named, true);
        buf_puts(out, "    :\n    }\n    ci_export_inside ci_exports\n");
    } else if (step) {
        buf_puts(out, "    [[ ! ${ci_unexported-} ]] || ci_give_up 1 \"$ci_unexported\"\n");
    }
}
