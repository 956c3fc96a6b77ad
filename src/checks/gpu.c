#include "checks/gpu.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/dir.h"
#include "base/file.h"
#include "base/text.h"
#include "checks/number.h"

enum {
    RECORDS_MAX = 4 * 1024 * 1024, /* bytes; a week of 16 GPUs takes about one MiB */
    FIELDS_MAX = 6,
    GPUS_MAX = 64,
    TEXT_MAX = 300,
    /* Counting the devices takes 4 MiB of an H200, and a CUDA context takes 527. */
    CONTEXT_MIB = 32,
    /* Utilization is an average that can still show the step before for this long. */
    AFTERGLOW_SECONDS = 2,
};

/* A file of lines with fields between tabs, of which the first says what the line is. */
struct records {
    struct buf content;
    char *rest;
    const char *fields[FIELDS_MAX]; /* of the current line; "" for those that it lacks */
};

/* What cannot be read, or has another format, is empty. */
static void records_open(struct records *records, const char *path)
{
    AUTO_CLOSE int fd = path ? file_open_untrusted(path) : -1;

    if (fd >= 0 && fd_read(fd, RECORDS_MAX, &records->content) == 0 &&
        text_starts(buf_text(&records->content), "format\t1\n"))
        records->rest = records->content.data;
}

/* A last line without its end is still being written, and is left out. */
static bool records_next(struct records *records)
{
    char *line = strsep(&records->rest, "\n");

    if (!records->rest)
        return false;
    for (size_t i = 0; i < FIELDS_MAX; i++)
        records->fields[i] = text_or(strsep(&line, "\t"), "");
    return true;
}

static bool records_at(const struct records *records, const char *kind)
{
    return strcmp(records->fields[0], kind) == 0;
}

static void records_clear(struct records *records)
{
    buf_clear(&records->content);
}

static void add_once(struct strv *list, const char *text)
{
    AUTO_FREE char *line = text_line(text, TEXT_MAX);

    if (*line && list->count < GPUS_MAX && !strv_has(list, line))
        strv_push(list, line);
}

/* Sorted, so that the same mixture has the same name whichever node comes first. */
static void set_joined(char **slot, struct strv *list)
{
    strv_sort(list);
    if (list->count)
        replace(slot, strv_join(list, ", "));
}

void gpu_inventory_read(const char *dir, struct job_result *job)
{
    AUTO(strv) struct strv files = {0};
    AUTO(strv) struct strv models = {0};
    AUTO(strv) struct strv drivers = {0};
    AUTO(strv) struct strv notes = {0};
    long found = UNKNOWN;

    dir_list(dir, &files, NULL);
    VEC_EACH (file, &files) {
        AUTO_FREE char *path = path_join(dir, *file);
        AUTO(records) struct records records = {0};

        for (records_open(&records, path); records_next(&records);) {
            if (records_at(&records, "gpu")) {
                found = MAX(found, 0) + 1;
                add_once(&models, records.fields[3]);
                add_once(&drivers, records.fields[4]);
            } else if (records_at(&records, "fault")) {
                found = MAX(found, 0);
            } else if (records_at(&records, "note")) {
                add_once(&notes, records.fields[1]);
            }
        }
    }
    job->gpu.found = found;
    set_joined(&job->gpu.model, &models);
    set_joined(&job->gpu.driver, &drivers);
    VEC_EACH (note, &notes)
        strv_pushf(&job->notes, "GPUs were not checked: %s", *note);
}

/* Returns the GPU's index if the current line is a sample, else UNKNOWN. */
static long read_sample(const struct records *records, struct gpu_point *point)
{
    long gpu = text_count(records->fields[2]);

    *point = (struct gpu_point){number_parse(records->fields[1]), number_parse(records->fields[3]),
                                number_parse(records->fields[4])};
    return records_at(records, "sample") && point->seconds >= 0 && gpu < GPUS_MAX ? gpu : UNKNOWN;
}

/* fmax() passes over a NAN. */
static void raise_point(struct gpu_point *point, const struct gpu_point *other)
{
    point->seconds = fmax(point->seconds, other->seconds);
    point->utilization = fmax(point->utilization, other->utilization);
    point->memory_mib = fmax(point->memory_mib, other->memory_mib);
}

static const struct gpu_point no_point = {0, NAN, NAN};

void gpu_series_read(const char *samples, size_t max_points, struct gpu_series *series)
{
    AUTO(records) struct records records = {0};
    AUTO(gpu_series) struct gpu_series all = {0};
    struct gpu_point latest[GPUS_MAX];
    struct gpu_point sample;
    double end = 0;

    for (size_t i = 0; i < GPUS_MAX; i++)
        latest[i] = no_point;
    for (records_open(&records, samples); records_next(&records);) {
        long gpu = read_sample(&records, &sample);

        if (gpu == UNKNOWN)
            continue;
        latest[gpu] = sample;
        for (size_t i = 0; i < GPUS_MAX; i++)
            raise_point(&sample, &latest[i]);
        end = sample.seconds = fmax(end, sample.seconds);
        *VEC_PUSH(&all) = sample;
    }

    double slot = -1;
    VEC_EACH (point, &all) {
        double own = fmin(end > 0 ? floor(point->seconds / end * max_points) : 0, max_points - 1.0);

        if (own > slot)
            *VEC_PUSH(series) = no_point;
        if (own >= 0)
            raise_point(&series->items[series->count - 1], point);
        slot = own;
    }
}

void gpu_series_clear(struct gpu_series *series)
{
    free(series->items);
    *series = (struct gpu_series){0};
}

struct usage {
    struct gpu_point peak;
    bool sampled;
    bool took_memory;
    bool computed;    /* beyond doubt during this step */
    bool kernel_seen; /* while it held memory: closing a context shows as utilization too */
    bool several_nodes;
    char why_missing[TEXT_MAX]; /* why samples are missing */
};

static void read_usage(const char *samples, struct usage *usage)
{
    AUTO(records) struct records records = {0};
    double least_memory[GPUS_MAX];
    struct gpu_point sample;

    *usage = (struct usage){no_point};
    for (size_t i = 0; i < GPUS_MAX; i++)
        least_memory[i] = NAN;
    for (records_open(&records, samples); records_next(&records);) {
        long gpu = read_sample(&records, &sample);

        if (records_at(&records, "blind"))
            snprintf(usage->why_missing, sizeof(usage->why_missing), "%s", records.fields[1]);
        if (records_at(&records, "nodes"))
            usage->several_nodes = text_count(records.fields[1]) > 1;
        if (gpu == UNKNOWN)
            continue;
        raise_point(&usage->peak, &sample);
        usage->sampled |= !isnan(sample.memory_mib) || !isnan(sample.utilization);
        if (sample.memory_mib >= least_memory[gpu] + CONTEXT_MIB) {
            usage->took_memory = true;
            usage->kernel_seen |= sample.utilization > 0;
        }
        usage->computed |= sample.utilization > 0 && sample.seconds > AFTERGLOW_SECONDS;
        least_memory[gpu] = fmin(least_memory[gpu], sample.memory_mib);
    }
}

void gpu_check(const struct step *step, const char *samples, struct job_result *job,
               struct strv *problems)
{
    struct usage usage;

    read_usage(samples, &usage);
    job->gpu.peak_utilization = fmax(job->gpu.peak_utilization, usage.peak.utilization);
    job->gpu.peak_memory_mib = fmax(job->gpu.peak_memory_mib, usage.peak.memory_mib);
    if (!step->gpu_used || (usage.computed && !usage.took_memory))
        return;
    if (usage.took_memory) {
        if (!usage.kernel_seen)
            strv_pushf(&job->notes,
                       "step '%s' took GPU memory, but no kernel ran long enough to be seen",
                       step->name);
    } else if (*usage.why_missing || !usage.sampled) {
        strv_pushf(problems, "gpu-used: cannot see whether a GPU was used: %s",
                   text_or(usage.why_missing, "there are no samples; does the job ask for a GPU?"));
    } else {
        strv_pushf(problems,
                   "gpu-used: the job's GPUs stayed idle, so the step ran on the CPU (not seen: "
                   "%sa process that holds a GPU for less than 0.1 s)",
                   usage.several_nodes ? "nodes other than the first, and " : "");
    }
}
