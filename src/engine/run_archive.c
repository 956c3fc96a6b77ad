#include "engine/run_archive.h"

#include <string.h>

#include "archive/pack.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "engine/names.h"
#include "script/pattern.h"
#include "script/records.h"
#include "store/attempt.h"

struct writer {
    const struct run *run;
    const struct engine_hooks *hooks;
    struct pack *pack;
    struct error *err;
    bool failed;
};

static void writer_clear(struct writer *writer)
{
    pack_destroy(writer->pack);
}

/* `path` lies in the run's folder, below which no link is followed. */
static void add(struct writer *writer, const char *top, const char *name, const char *folder,
                const char *path)
{
    AUTO_FREE char *stored = *top ? path_join(top, name) : xstrdup(name);
    AUTO_FREE char *full = path_join(folder, path);
    const char *root = writer->run->folder;

    writer->failed = writer->failed ||
                     pack_tree(writer->pack, stored, root, path_below(full, root), writer->err) < 0;
}

/* steps/2.log becomes steps/02-NAME.log, and so on. */
static void add_steps(struct writer *writer, const struct job *job, const char *top,
                      const char *folder)
{
    AUTO_FREE char *steps = path_join(folder, ATTEMPT_STEPS);
    AUTO(strv) struct strv names = {0};

    dir_list(steps, &names, NULL);
    VEC_EACH (name, &names) {
        char *rest;
        size_t number = strtoul(*name, &rest, 10);
        const char *ending = text_starts(rest, STEP_JUNIT)    ? ".xml"
                             : text_starts(rest, STEP_METRIC) ? ".json"
                                                              : "";

        if (number < 1 || number > job->steps.count ||
            (!*ending && !text_same(rest, STEP_LOG) && !text_same(rest, STEP_GPU_SAMPLES)))
            continue;
        AUTO_FREE char *slug = text_slug(job->steps.items[number - 1].name);
        AUTO_FREE char *stored =
            xasprintf(ATTEMPT_STEPS "/%02zu-%s%s%s", number, slug, rest, ending);
        add(writer, top, stored, steps, *name);
    }
}

static void add_artifacts(struct writer *writer, const struct job *job, const char *top,
                          const char *folder)
{
    AUTO_FREE char *workspace = run_workspace(writer->run, job);
    AUTO_FREE char *name = path_join(top, "artifacts");
    AUTO_FREE char *out = path_join(folder, ATTEMPT_OUT);
    AUTO(strmap) struct strmap variables = {0};
    const char *home = writer->run->store.home;

    for (size_t i = 0; job->artifacts.count && i < job->steps.count; i++) {
        AUTO_FREE char *kept = attempt_step_path(folder, i, STEP_VARIABLES);

        records_variables(kept, &variables);
    }
    VEC_EACH (written, &job->artifacts) {
        AUTO_FREE char *plain = pattern_expand(*written, &variables, false);
        AUTO_FREE char *pattern = pattern_expand(*written, &variables, true);
        long count = 0;

        if (writer->failed || (plain && path_below(plain, out)))
            continue;
        if (pattern)
            count = pack_matching(writer->pack, name, workspace, pattern,
                                  path_below(workspace, home) ? NULL : home, writer->err);
        writer->failed = count < 0;
        if (!count && job->shard <= 0)
            notify(&writer->hooks->notifier, "no file in the workspace matches the artifact '%s'",
                   *written);
    }
}

static void add_job(struct writer *writer, size_t index, const struct job_result *result)
{
    static const char *const files[] = {ATTEMPT_SCRIPT, ATTEMPT_SLURM_LOG, ATTEMPT_TESTS,
                                        ATTEMPT_NODES, ATTEMPT_OUT};
    const struct job *job = &writer->run->spec.plan.jobs.items[index];
    AUTO_FREE char *prepared = attempt_prepare_folder(writer->run, index);
    AUTO_FREE char *own = names_job_folder(job, 0);
    AUTO(strv) struct strv numbers = {0};

    if (job->shard <= 0)
        add(writer, own, "prepare.log", prepared, PREPARE_LOG);
    attempt_numbers(writer->run, index, &numbers);
    for (size_t i = 0; i < numbers.count; i++) {
        AUTO_FREE char *folder = attempt_folder(writer->run, index, text_count(numbers.items[i]));
        const char *top = i < result->attempts.count ? result->attempts.items[i].folder : own;

        for (size_t file = 0; file < COUNT_OF(files); file++)
            add(writer, top, files[file], folder, files[file]);
        add_steps(writer, job, top, folder);
        if (i + 1 == numbers.count && result->slurm.nodes)
            add_artifacts(writer, job, top, folder);
    }
}

static void add_page(struct writer *writer, const struct result *result)
{
    const struct engine_hooks *hooks = writer->hooks;
    AUTO_FREE char *path = run_path(writer->run, RUN_PAGE);
    AUTO(draft) struct draft draft = {0};

    if (hooks->page && draft_open(&draft, path, 0600, NULL) == 0 &&
        hooks->page(hooks->context, result, draft.fd) == 0 && draft_replace(&draft, NULL) == 0)
        add(writer, "", "report.html", writer->run->folder, "report.html");
}

int run_archive_write(const struct run *run, const struct result *result,
                      const struct engine_hooks *hooks, struct error *err)
{
    AUTO_FREE char *text = result_format(result);
    AUTO(draft) struct draft draft = {0};
    AUTO(writer) struct writer writer = {run, hooks, .err = err};

    if (draft_open(&draft, result->archive, 0666, err) < 0)
        return -1;
    writer.pack = pack_open(draft.fd, err);
    if (!writer.pack || pack_text(writer.pack, RUN_RESULT, text, err) < 0)
        return -1;
    add_page(&writer, result);
    for (size_t i = 0; i < result->jobs.count; i++)
        add_job(&writer, i, &result->jobs.items[i]);
    if (writer.failed || pack_finish(writer.pack, err) < 0)
        return -1;
    return draft_claim(&draft, err) < 0 ? -1 : 0;
}
