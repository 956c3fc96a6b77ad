#include "report/page_logs.h"

#include <sys/param.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "engine/names.h"
#include "report/log_pieces.h"
#include "report/view.h"
#include "store/attempt.h"

struct log {
    long job;     /* its position in the result */
    long attempt; /* its position among the job's; UNKNOWN for `prepare` */
    char *step;   /* NULL for what was said outside the steps */
    char *file;   /* in the archive */
    long bytes;
    long lines;
    bool red; /* it tells why the attempt went wrong */
    long cause_line;
    char *cause;
    long share; /* how many of its bytes the page has room for */
    char *path; /* not for the page */
};

#define SHAPE_OF struct log
static const struct field log_fields[] = {
    FIELD(LONG, job),   FIELD(LONG, attempt), FIELD(TEXT, step), FIELD(TEXT, file),
    FIELD(LONG, bytes), FIELD(LONG, lines),   FIELD(BOOL, red),  FIELD(LONG, cause_line),
    FIELD(TEXT, cause), FIELD(LONG, share),
};
static const struct shape log_shape = SHAPE(log_fields);
#undef SHAPE_OF

struct logs {
    struct log *items;
    size_t count;
};

static void logs_clear(struct logs *logs)
{
    VEC_EACH (log, logs) {
        free(log->path);
        shape_clear(&log_shape, log);
    }
    free(logs->items);
}

/* Where some of a job's logs are. */
struct place {
    size_t job;
    long attempt;
    const char *top; /* the folder in the archive */
};

/* NULL where there is no such file. Good until the next is added. */
static struct log *add_log(struct logs *logs, const struct place *place, const char *name,
                           const char *path)
{
    long bytes = file_size(path);

    if (bytes == UNKNOWN)
        return NULL;
    struct log *log = shape_push(&log_shape, logs);
    log->job = (long)place->job;
    log->attempt = place->attempt;
    log->file = path_join(place->top, name);
    log->bytes = bytes;
    log->path = xstrdup(path);
    return log;
}

static void mark_red(struct log *log, const struct cause *cause, const char *step)
{
    log->red = true;
    if (cause->text && text_same(cause->step, step)) {
        log->cause_line = cause->line;
        log->cause = xstrdup(cause->text);
    }
}

static bool tells_why(const struct job_result *ending, const struct step_result *step)
{
    if (!verdict_is_bad(ending->verdict))
        return false;
    return ending->cause.text ? text_same(ending->cause.step, step->name)
                              : step == job_deciding_step(ending);
}

/* `ending` is the job's result as that attempt left it. */
static void add_attempt(struct logs *logs, const struct place *place, const char *folder,
                        const struct job_result *ending)
{
    AUTO_FREE char *slurm_log = path_join(folder, ATTEMPT_SLURM_LOG);
    bool told = false;

    for (size_t i = 0; i < ending->steps.count; i++) {
        const struct step_result *step = &ending->steps.items[i];
        AUTO_FREE char *name = names_step_file(text_or(step->name, ""), i, STEP_LOG);
        AUTO_FREE char *path = attempt_step_path(folder, i, STEP_LOG);
        struct log *log = add_log(logs, place, name, path);

        if (!log)
            continue;
        log->step = xstrdup(step->name);
        if (log->bytes && tells_why(ending, step))
            mark_red(log, &ending->cause, step->name);
        told |= log->red;
    }
    struct log *log = add_log(logs, place, ATTEMPT_SLURM_LOG, slurm_log);
    if (log && log->bytes && !told)
        log->red = verdict_is_bad(ending->verdict);
}

static void add_earlier_attempt(struct logs *logs, const struct place *place, const char *folder)
{
    AUTO_FREE char *path = path_join(folder, ATTEMPT_OUTCOME);
    AUTO(outcome) struct outcome outcome = {0};

    shape_load(&outcome_shape, &outcome, path, NULL);
    add_attempt(logs, place, folder, &outcome.job);
}

static void add_prepare(struct logs *logs, const struct run *run, const struct job_result *job,
                        const struct place *place)
{
    AUTO_FREE char *folder = attempt_prepare_folder(run, place->job);
    AUTO_FREE char *path = path_join(folder, PREPARE_LOG);
    struct log *log = add_log(logs, place, NAMES_PREPARE_LOG, path);

    if (log && log->bytes && verdict_is_bad(job->verdict) && !job->slurm.id)
        mark_red(log, &job->cause, CAUSE_PREPARE);
}

static void add_job(struct logs *logs, const struct run *run, const struct job_result *job,
                    size_t position)
{
    const struct job named = {.name = (char *)text_or(job->name, ""), .side = job->side};
    AUTO_FREE char *own = names_job_folder(&named, 0);
    AUTO(strv) struct strv numbers = {0};

    if (attempt_first_shard(run, position) == position)
        add_prepare(logs, run, job, &(struct place){position, UNKNOWN, own});
    attempt_numbers(run, position, &numbers);
    for (size_t i = 0; i < numbers.count; i++) {
        AUTO_FREE char *folder = attempt_folder(run, position, text_count(numbers.items[i]));
        const char *top = i < job->attempts.count ? job->attempts.items[i].folder : NULL;
        const struct place place = {position, (long)i, text_or(top, own)};

        if (text_same(place.top, own))
            add_attempt(logs, &place, folder, job);
        else
            add_earlier_attempt(logs, &place, folder);
    }
}

static int by_size(const void *left, const void *right)
{
    const struct log *a = *(struct log *const *)left;
    const struct log *b = *(struct log *const *)right;

    return (a->bytes > b->bytes) - (a->bytes < b->bytes);
}

static void share_out(struct logs *logs, bool red, long room)
{
    VEC(struct log *) some = {0};

    VEC_EACH (log, logs)
        if (log->red == red)
            *VEC_PUSH(&some) = log;
    if (some.count)
        qsort(some.items, some.count, sizeof(struct log *), by_size);
    for (size_t i = 0; i < some.count; i++) {
        struct log *log = some.items[i];

        log->share = MIN(log->bytes, room / (long)(some.count - i));
        room -= log->share;
    }
    free(some.items);
}

static void put_piece(const struct log_piece *piece, void *html)
{
    html_record(html, "piece", &log_piece_shape, piece);
}

static void put_log(struct html *html, const struct run *run, struct log *log)
{
    AUTO_CLOSE int fd = file_open_untrusted(log->path);
    const struct log_choice choice = {log->bytes, log->share, log->cause_line};

    if (fd < 0)
        return;
    log->lines = log_pieces_read(fd, &run->spec.masked, choice, put_piece, html);
    html_record(html, "log", &log_shape, log);
}

void page_logs_write(struct html *html, const struct run *run, const struct result *result)
{
    AUTO(logs) struct logs logs = {0};

    for (size_t i = 0; i < result->jobs.count; i++)
        add_job(&logs, run, &result->jobs.items[i], i);
    share_out(&logs, true, PAGE_RED_LOG_BYTES);
    share_out(&logs, false, PAGE_OTHER_LOG_BYTES);
    VEC_EACH (log, &logs)
        put_log(html, run, log);
}
