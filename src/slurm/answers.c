#include "slurm/answers.h"

#include <stdint.h>
#include <string.h>

#include "base/buf.h"
#include "base/text.h"
#include "slurm/helper/protocol.h"

enum column {
    ID,
    STATE,
    STATUS,
    REASON,
    NODES,
    PARTITION,
    RESOURCES,
    SUBMIT,
    START,
    END,
    NAME,
    /* Only from squeue. */
    PREEMPTED,
    TIME_USED,
    COLUMNS
};

static const struct {
    const char *squeue;
    const char *sacct;
} columns[COLUMNS] = {
    [ID] = {"JobID", "JobIDRaw"},
    [STATE] = {"State", "State"},
    [STATUS] = {"exit_code", "ExitCode"},
    [REASON] = {"Reason", "Reason"},
    [NODES] = {"NodeList", "NodeList"},
    [PARTITION] = {"Partition", "Partition"},
    [RESOURCES] = {"tres-alloc", "AllocTRES"},
    [SUBMIT] = {"SubmitTime", "Submit"},
    [START] = {"StartTime", "Start"},
    [END] = {"EndTime", "End"},
    [NAME] = {"Name", "JobName"},
    [PREEMPTED] = {"PreemptTime"},
    [TIME_USED] = {"TimeUsed"},
};

static size_t column_count(enum table_source source)
{
    return source == FROM_SQUEUE ? COLUMNS : PREEMPTED;
}

char *answer_format_option(enum table_source source, const char *separator)
{
    struct buf option = {0};

    for (size_t i = 0; i < column_count(source); i++) {
        if (source == FROM_SQUEUE)
            buf_printf(&option, "%s%s:0%s", i ? "," : "--Format=", columns[i].squeue, separator);
        else
            buf_printf(&option, "%s%s", i ? "," : "--format=", columns[i].sacct);
    }
    return buf_take(&option);
}

long answer_read_duration(const char *text)
{
    static const long units[] = {1, 60, 3600, 86400};
    AUTO(strv) struct strv parts = {0};
    long seconds = 0;

    strv_split(&parts, text_or(text, ""), "-:");
    if (parts.count < 2 || parts.count > COUNT_OF(units))
        return UNKNOWN;
    for (size_t i = 0; i < parts.count; i++) {
        long count = text_count(parts.items[parts.count - 1 - i]);

        if (count == UNKNOWN || count > INT32_MAX)
            return UNKNOWN;
        seconds += count * units[i];
    }
    return seconds;
}

/* The commands print a flag in place of the state that it goes with. Behind COMPLETING and
 * STAGE_OUT is a final one, but there is no telling which until they have gone. */
static const char *base_state(const char *shown)
{
    static const struct {
        const char *flag;
        const char *state;
    } flags[] = {
        {"COMPLETING", "RUNNING"},    {"STAGE_OUT", "RUNNING"},     {"CONFIGURING", "RUNNING"},
        {"RESIZING", "RUNNING"},      {"SIGNALING", "RUNNING"},     {"STOPPED", "RUNNING"},
        {"POWER_UP_NODE", "RUNNING"}, {"REQUEUED", "PENDING"},      {"REQUEUE_FED", "PENDING"},
        {"REQUEUE_HOLD", "PENDING"},  {"RESV_DEL_HOLD", "PENDING"}, {"SPECIAL_EXIT", "PENDING"},
        {"EXPEDITING", "PENDING"},
    };

    for (size_t i = 0; i < COUNT_OF(flags); i++)
        if (text_same(shown, flags[i].flag))
            return flags[i].state;
    return shown;
}

/* CODE:SIGNAL, but a wait status from an older squeue. */
static void read_status(struct slurm_job *job, char *text)
{
    char *colon = strchr(text, ':');

    if (!colon) {
        slurm_job_set_status(job, text_count(text));
        return;
    }
    *colon = '\0';
    job->exit_code = text_count(text);
    job->signal = text_count(colon + 1);
}

static int read_row(char **row, const char *part, struct slurm_jobs *jobs, struct error *err)
{
    /* Before the id come the end of the last row and, at some sites, a banner. */
    const char *newline = strrchr(row[ID], '\n');
    const char *id = newline ? newline + 1 : row[ID];

    if (!strstr(row[NAME], part))
        return 0;
    /* As in "CANCELLED by 1001". */
    const char *by = strstr(row[STATE], " by ");
    long cancelled_by = by ? text_count(by + strlen(" by ")) : UNKNOWN;
    *strchrnul(row[STATE], ' ') = '\0';
    if (text_count(id) == UNKNOWN || !*row[STATE])
        return fail(err, "a job has no id or no state");

    struct slurm_job *job = shape_push(&slurm_job_shape, jobs);
    job->id = xstrdup(id);
    job->name = xstrdup(row[NAME]);
    job->state = xstrdup(base_state(row[STATE]));
    job->cancelled_by = cancelled_by;
    job->reason = slurm_job_text(row[REASON]);
    job->nodes = slurm_job_text(row[NODES]);
    job->partition = slurm_job_text(row[PARTITION]);
    job->submit_time = text_count(row[SUBMIT]);
    job->start_time = text_count(row[START]);
    job->end_time = slurm_job_is_live(job) ? UNKNOWN : text_count(row[END]);
    read_status(job, row[STATUS]);
    slurm_job_set_gpus(job, job->nodes ? row[RESOURCES] : NULL);
    if (text_count(row[PREEMPTED]) > 0 && job->start_time != UNKNOWN && job->end_time != UNKNOWN) {
        long used = answer_read_duration(row[TIME_USED]);

        /* Time spent suspended is not used. */
        slurm_job_note_preemption(job, used < job->end_time - job->start_time);
    }
    return 0;
}

int answer_read_table(enum table_source source, const char *text, const char *separator,
                      const char *part, struct slurm_jobs *jobs, struct error *err)
{
    AUTO_FREE char *copy = xstrdup(text);
    const char *limit = copy + strlen(text);
    size_t width = strlen(separator);
    char *row[COLUMNS] = {0};
    char *rest = copy;
    size_t column = 0;
    char *end;

    while ((end = memmem(rest, (size_t)(limit - rest), separator, width))) {
        *end = '\0';
        row[column++] = rest;
        rest = end + width;
        if (column < column_count(source))
            continue;
        if (read_row(row, part, jobs, err) < 0)
            return -1;
        column = 0;
    }
    if (column)
        return fail(err, "the last job is cut short");
    /* A wrapper that forces its own format. */
    if (*part && strstr(rest, part))
        return fail(err, "it is not in the format that was asked for");
    return 0;
}

int answer_read_helper(const char *text, struct slurm_jobs *jobs, struct error *err)
{
    AUTO(strv) struct strv lines = {0};

    if (!text_ends(text, HELPER_LAST_LINE))
        return fail(err, "its answer is cut short");
    strv_split(&lines, text, "\n");
    for (size_t i = 0; i + 1 < lines.count; i++) {
        struct slurm_job *job = VEC_PUSH(jobs);

        if (shape_parse(&slurm_job_shape, job, lines.items[i], err) < 0)
            return -1;
        if (!job->id || !job->name || !job->state)
            return fail(err, "a job has no id, name or state");
    }
    return 0;
}
