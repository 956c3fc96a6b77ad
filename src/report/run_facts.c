#include "report/run_facts.h"

#include <math.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"
#include "git/commits.h"
#include "report/words.h"

static void add_fact(struct table *table, const char *name, const char *value)
{
    if (value && *value) {
        table_cell(table, TONE_QUIET, "%s", name);
        table_text(table, value);
    }
}

static void add_part(struct buf *list, const char *before, const char *part)
{
    if (part && *part)
        buf_printf(list, "%s%s%s", list->length ? ", " : "", before, part);
}

static void add_origin(struct table *table, const struct result *result)
{
    const struct origin *origin = &result->origin;
    AUTO(buf) struct buf run = {0};
    AUTO(buf) struct buf source = {0};

    add_part(&run, "", result->run);
    add_part(&run, "named ", origin->name);
    add_part(&run, "at ", origin->site);
    add_part(&run, "mode ", result->mode);
    add_part(&run, "", origin->sandbox ? "on the sandbox" : NULL);
    add_fact(table, "run", run.data);
    add_part(&source, "", origin->repository);
    add_part(&source, "commit ", git_short_id(origin->commit).text);
    if (origin->uncommitted)
        buf_puts(&source, " with uncommitted changes");
    add_part(&source, "branch ", origin->branch);
    if (origin->pull_request > 0)
        buf_printf(&source, "%spull request %ld", source.length ? ", " : "", origin->pull_request);
    add_fact(table, "source", source.data);
    add_fact(table, "rerun of", origin->rerun_of);
}

static void add_slurm(struct table *table, const struct slurm_result *slurm)
{
    AUTO(buf) struct buf text = {0};

    add_part(&text, "", slurm->id);
    add_part(&text, "", slurm->state);
    add_part(&text, "partition ", slurm->partition);
    add_part(&text, "on ", slurm->nodes);
    add_fact(table, "Slurm job", text.data);
}

static void add_gpus(struct table *table, const struct view *view)
{
    AUTO(strv) struct strv models = {0};
    AUTO(buf) struct buf text = {0};
    double use = NAN;
    double memory = NAN;

    VEC_EACH (job, view) {
        if (job->gpu.model && models.count < 4 && !strv_has(&models, job->gpu.model))
            strv_push(&models, job->gpu.model);
        use = fmax(use, job->gpu.peak_utilization);
        memory = fmax(memory, job->gpu.peak_memory_mib);
    }
    VEC_EACH (model, &models)
        add_part(&text, "", *model);
    if (view->count == 1 && view->items->gpus > 0) {
        AUTO_FREE char *model = buf_take(&text);

        buf_printf(&text, "%ld%s%s", view->items->gpus, *model ? " x " : "", model);
        add_part(&text, "driver ", view->items->gpu.driver);
    }
    add_fact(table, "GPUs", text.data);
    buf_truncate(&text, 0);
    if (!isnan(use))
        buf_printf(&text, "%.0f%% busy", use);
    if (!isnan(memory))
        buf_printf(&text, "%s%.0f MiB of memory", text.length ? ", " : "", memory);
    add_fact(table, "GPU peak", text.data);
}

static void add_span(struct table *table, const char *name, struct span span)
{
    struct words least = words_duration(span.least);
    struct words most = words_duration(span.most);
    AUTO_FREE char *range = xasprintf("%s to %s for each job", least.text, most.text);

    add_fact(table, name, strcmp(least.text, most.text) == 0 ? most.text : range);
}

struct table *run_facts_add(struct tables *tables, const struct view *view)
{
    struct table *table = tables_add(tables, NULL, "|");
    AUTO_FREE char *tally = view_verdict_counts(view);

    add_origin(table, view->result);
    if (view->count == 1)
        add_slurm(table, &view->items->slurm);
    else
        add_fact(table, "jobs", tally);
    add_fact(table, "tests", words_tests(&view->tests).text);
    add_gpus(table, view);
    add_span(table, "queue time", view->queue_seconds);
    add_span(table, "run time", view->run_seconds);
    if (view->count)
        add_fact(table, "GPU-hours", words_gpu_hours(view->gpu_seconds).text);
    return table;
}
