#include "engine/run_archive.h"

#include <limits.h>
#include <string.h>

#include "archive/pack_tree.h"
#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "engine/artifacts.h"
#include "engine/names.h"
#include "store/attempt.h"

#define LEFT_OUT "left-out.txt"

struct writer {
    const struct run *run;
    const struct result *result;
    long room;       /* bytes, for the jobs' own files */
    const char *why; /* there is no more than that */
    struct pack *pack;
    long logs_packed; /* bytes of the archive before those files */
    struct strv notices;
    struct error *err;
    bool failed;
};

static void writer_clear(struct writer *writer)
{
    pack_destroy(writer->pack);
    strv_clear(&writer->notices);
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
        AUTO_FREE char *file = names_step_file(job->steps.items[number - 1].name, number - 1, rest);
        AUTO_FREE char *stored = xasprintf("%s%s", file, ending);
        add(writer, top, stored, steps, *name);
    }
}

/* Where an attempt's files are, and the name under which they are stored. */
struct attempt_place {
    const struct job *job;
    const char *folder;
    const char *top;
    bool has_artifacts;
};

static void add_logs(struct writer *writer, const struct attempt_place *place)
{
    static const char *const files[] = {ATTEMPT_SCRIPT, ATTEMPT_SLURM_LOG, ATTEMPT_TESTS,
                                        ATTEMPT_NODES};

    for (size_t i = 0; i < COUNT_OF(files); i++)
        add(writer, place->top, files[i], place->folder, files[i]);
    add_steps(writer, place->job, place->top, place->folder);
}

static void add_own_files(struct writer *writer, const struct attempt_place *place)
{
    AUTO_FREE char *name = path_join(place->top, "artifacts");

    add(writer, place->top, ATTEMPT_OUT, place->folder, ATTEMPT_OUT);
    if (place->has_artifacts && !writer->failed)
        writer->failed = artifacts_pack(writer->run, place->job, place->folder, writer->pack, name,
                                        &writer->notices, writer->err) < 0;
}

static void add_attempts(struct writer *writer, size_t index,
                         void (*add_part)(struct writer *, const struct attempt_place *))
{
    const struct job *job = &writer->run->spec.plan.jobs.items[index];
    const struct job_result *result = &writer->result->jobs.items[index];
    AUTO_FREE char *own = names_job_folder(job, 0);
    AUTO(strv) struct strv numbers = {0};

    attempt_numbers(writer->run, index, &numbers);
    for (size_t i = 0; i < numbers.count; i++) {
        AUTO_FREE char *folder = attempt_folder(writer->run, index, text_count(numbers.items[i]));
        bool failed =
            i < result->attempts.count && result->attempts.items[i].verdict == VERDICT_FAILED;
        struct attempt_place place = {
            .job = job,
            .folder = folder,
            .top = i < result->attempts.count ? result->attempts.items[i].folder : own,
            .has_artifacts =
                job->artifacts.count && (failed || (i + 1 == numbers.count && result->slurm.nodes)),
        };

        add_part(writer, &place);
    }
}

static void add_prepare_log(struct writer *writer, size_t index)
{
    const struct job *job = &writer->run->spec.plan.jobs.items[index];
    AUTO_FREE char *prepared = attempt_prepare_folder(writer->run, index);
    AUTO_FREE char *own = names_job_folder(job, 0);

    if (attempt_first_shard(writer->run, index) == index)
        add(writer, own, NAMES_PREPARE_LOG, prepared, PREPARE_LOG);
}

/* Nobody may have heard the notice, so the archive says it too. */
static int add_left_out(struct writer *writer)
{
    const struct pack_totals *totals = pack_totals(writer->pack);
    AUTO(buf) struct buf text = {0};

    if (!totals->left_out)
        return 0;
    buf_printf(&text, "the archive lacks %ld file%s, since %s", totals->left_out,
               totals->left_out == 1 ? "" : "s", writer->why);
    strv_pushf(&writer->notices, "%s; see its " LEFT_OUT, buf_text(&text));
    buf_puts(&text, ":\n");
    VEC_EACH (name, &totals->left_out_names)
        buf_printf(&text, "%s\n", *name);
    if (totals->left_out > (long)totals->left_out_names.count)
        buf_puts(&text, "...\n");
    return pack_text(writer->pack, LEFT_OUT, buf_text(&text), writer->err);
}

/* The logs of all jobs come first, so that no job's own files can crowd them out. */
static int write_to(struct writer *writer, int fd)
{
    AUTO_FREE char *text = result_format(writer->result);
    size_t jobs = writer->result->jobs.count;

    writer->pack = pack_open(fd, writer->err);
    if (!writer->pack || pack_text(writer->pack, RUN_RESULT, text, writer->err) < 0)
        return -1;
    add(writer, "", RUN_PAGE, writer->run->folder, RUN_PAGE);
    pack_mask(writer->pack, &writer->run->spec.masked); /* those two are made of masked text */
    for (size_t i = 0; i < jobs; i++) {
        add_prepare_log(writer, i);
        add_attempts(writer, i, add_logs);
    }

    writer->logs_packed = pack_totals(writer->pack)->packed_bytes;
    pack_limit(writer->pack, writer->room);
    for (size_t i = 0; i < jobs; i++)
        add_attempts(writer, i, add_own_files);
    if (writer->failed || add_left_out(writer) < 0)
        return -1;
    return pack_finish(writer->pack, writer->err);
}

static void write_page(const struct run *run, const struct result *result,
                       const struct engine_hooks *hooks)
{
    AUTO_FREE char *path = run_path(run, RUN_PAGE);
    AUTO(draft) struct draft draft = {0};

    if (hooks->page && draft_open(&draft, path, 0600, NULL) == 0 &&
        hooks->page(run, result, draft.fd) == 0)
        draft_replace(&draft, NULL);
}

static int write_archive(struct writer *writer, const struct notifier *notifier)
{
    AUTO(draft) struct draft draft = {0};

    if (draft_open(&draft, writer->result->archive, 0666, writer->err) < 0 ||
        write_to(writer, draft.fd) < 0 || draft_claim(&draft, writer->err) < 0)
        return -1;
    VEC_EACH (notice, &writer->notices)
        notify(notifier, "%s", *notice);
    return 0;
}

/* A quota cannot be asked, so a failed write is what tells how much room there is. The second try
 * gives the jobs' own files half of what they got, and the third nothing. */
int run_archive_write(const struct run *run, const struct result *result,
                      const struct engine_hooks *hooks, struct error *err)
{
    const char *why = "the state folder has no room";
    long room = LONG_MAX;

    write_page(run, result, hooks);
    for (bool first = true;; first = false) {
        AUTO(writer) struct writer writer = {run, result, room, why, .err = err};

        if (!room)
            artifacts_remove_copies(run);
        if (write_archive(&writer, &hooks->notifier) == 0)
            return 0;
        if (!room)
            return -1;
        long got = writer.pack ? pack_totals(writer.pack)->packed_bytes - writer.logs_packed : 0;
        room = first ? got / 2 : 0;
    }
}

int run_archive_write_logs(const struct run *run, const struct result *result, const char *why,
                           int fd, struct error *err)
{
    AUTO(writer) struct writer writer = {run, result, 0, why, .err = err};

    return write_to(&writer, fd);
}
