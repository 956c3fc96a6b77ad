#include "script/batch.h"

#include "base/quote.h"
#include "base/text.h"

/* Nothing for a NULL word. */
static void put_line(struct buf *out, const char *start, const char *word)
{
    if (!word)
        return;
    buf_printf(out, "    %s", start);
    quote_word(out, word);
    buf_putc(out, '\n');
}

void batch_put_setup(struct buf *out, const struct job *job, const struct step *step, long patience)
{
    const struct batch *batch = &step->batch;

    buf_puts(out, "    PATH=$ci_own_path chmod u+x \"$ci_dir/steps/slurm_script\"\n");
    put_line(out, "export SLURM_JOB_NAME=", batch->job_name);
    /* Pyxis starts the container with srun, which must pass on everything. */
    put_line(out, "export SLURM_EXPORT_ENV=", job->container ? NULL : batch->export_list);
    put_line(out, "ci_join_array ", job->shard_name);
    put_line(out, "ci_enter ", batch->folder);
    put_line(out, "ci_open_input ", batch->input);
    if (!batch->output && !batch->error)
        return;
    AUTO_FREE char *output = quoted(text_or(batch->output, ""));
    AUTO_FREE char *error = quoted(text_or(batch->error, ""));
    buf_printf(out, "    ci_open_logs %s %s %s %ld\n", output, error,
               batch->appends ? "append" : "truncate", patience);
}
