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
    RECORDS_MAX = 32 * 1024 * 1024, /* bytes; a week of 16 GPUs takes about one MiB */
    FIELDS_MAX = 6,
    GPUS_MAX = 64, /* of one node */
    NODES_MAX = 1024,
    NAMED_MAX = 8, /* GPUs that a message names */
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

/* What the samples of a step say about one GPU. */
struct gpu {
    bool known; /* it is the job's */
    bool sampled;
    bool opened;      /* a program took its memory or made a queue */
    bool computed;    /* beyond doubt during this step */
    bool kernel_seen; /* while it was open: closing a context shows as utilization too */
    double least_memory;
    struct gpu_point latest;
};

struct node {
    const char *name; /* within the records; "" in those of a release that watched one node */
    struct gpu gpus[GPUS_MAX];
};

struct nodes {
    struct node *items;
    size_t count;
};

static void nodes_clear(struct nodes *nodes)
{
    free(nodes->items);
}

static const struct gpu_point no_point = {0, NAN, NAN};

/* Adds it if it is new. NULL for an index or a number of nodes that is out of range. */
static struct gpu *find_gpu(struct nodes *nodes, const char *name, const char *index_text)
{
    long index = text_count(index_text);
    size_t at = 0;

    while (at < nodes->count && strcmp(nodes->items[at].name, name) != 0)
        at++;
    if (index < 0 || index >= GPUS_MAX || at == NODES_MAX)
        return NULL;
    if (at == nodes->count)
        *VEC_PUSH(nodes) = (struct node){name};
    struct gpu *gpu = &nodes->items[at].gpus[index];
    if (!gpu->known)
        *gpu = (struct gpu){.known = true, .least_memory = NAN, .latest = no_point};
    return gpu;
}

static bool read_sample(const struct records *records, struct gpu_point *point)
{
    *point = (struct gpu_point){number_parse(records->fields[1]), number_parse(records->fields[3]),
                                number_parse(records->fields[4])};
    return records_at(records, "sample") && point->seconds >= 0;
}

static struct gpu *sampled_gpu(const struct records *records, struct nodes *nodes)
{
    return find_gpu(nodes, records->fields[5], records->fields[2]);
}

/* fmax() passes over a NAN. */
static void raise_point(struct gpu_point *point, const struct gpu_point *other)
{
    point->seconds = fmax(point->seconds, other->seconds);
    point->utilization = fmax(point->utilization, other->utilization);
    point->memory_mib = fmax(point->memory_mib, other->memory_mib);
}

static double last_second(const char *samples)
{
    AUTO(records) struct records records = {0};
    struct gpu_point sample;
    double end = 0;

    for (records_open(&records, samples); records_next(&records);)
        if (read_sample(&records, &sample))
            end = fmax(end, sample.seconds);
    return end;
}

/* A GPU's values hold until its next line. */
static void raise_to_latest(struct gpu_point *point, const struct nodes *nodes)
{
    VEC_EACH (node, nodes)
        for (size_t i = 0; i < GPUS_MAX; i++)
            if (node->gpus[i].known)
                raise_point(point, &node->gpus[i].latest);
}

void gpu_series_read(const char *samples, size_t max_points, struct gpu_series *series)
{
    AUTO(records) struct records records = {0};
    AUTO(nodes) struct nodes nodes = {0};
    double end = last_second(samples);
    double slot = -1;
    struct gpu_point sample;

    for (records_open(&records, samples); records_next(&records) && max_points;) {
        struct gpu *gpu = read_sample(&records, &sample) ? sampled_gpu(&records, &nodes) : NULL;

        if (!gpu)
            continue;
        gpu->latest = sample;
        double own = fmin(end > 0 ? floor(sample.seconds / end * max_points) : 0, max_points - 1.0);
        if (own > slot) {
            slot = own;
            raise_to_latest(&sample, &nodes);
            *VEC_PUSH(series) = sample;
        } else {
            raise_point(&series->items[series->count - 1], &sample);
        }
    }
}

void gpu_series_clear(struct gpu_series *series)
{
    free(series->items);
    *series = (struct gpu_series){0};
}

struct usage {
    struct records records;
    struct nodes nodes;
    long job_nodes;
    bool too_many;
    struct gpu_point peak;
    const char *why_missing; /* why samples are missing, or NULL */
};

static void usage_clear(struct usage *usage)
{
    records_clear(&usage->records);
    nodes_clear(&usage->nodes);
}

static void take_sample(struct gpu *gpu, const struct gpu_point *sample)
{
    gpu->sampled |= !isnan(sample->memory_mib) || !isnan(sample->utilization);
    if (sample->memory_mib >= gpu->least_memory + CONTEXT_MIB) {
        gpu->opened = true;
        gpu->kernel_seen |= sample->utilization > 0;
    }
    gpu->computed |= sample->utilization > 0 && sample->seconds > AFTERGLOW_SECONDS;
    gpu->least_memory = fmin(gpu->least_memory, sample->memory_mib);
}

static void take_line(struct usage *usage)
{
    const struct records *records = &usage->records;
    AUTO(strv) struct strv indexes = {0};
    struct gpu_point sample;
    struct gpu *gpu = NULL;

    if (read_sample(records, &sample)) {
        gpu = sampled_gpu(records, &usage->nodes);
        if (gpu) {
            raise_point(&usage->peak, &sample);
            take_sample(gpu, &sample);
        }
    } else if (records_at(records, "queue")) {
        gpu = find_gpu(&usage->nodes, records->fields[1], records->fields[2]);
        if (gpu)
            gpu->opened = true;
    } else if (records_at(records, "gpus")) {
        strv_split(&indexes, records->fields[2], ",");
        VEC_EACH (index, &indexes)
            usage->too_many |= !find_gpu(&usage->nodes, records->fields[1], *index);
    } else if (records_at(records, "blind")) {
        usage->why_missing = records->fields[1];
    } else if (records_at(records, "nodes")) {
        usage->job_nodes = text_count(records->fields[1]);
    }
}

/* How many of the job's GPUs there are of each kind. */
struct tally {
    size_t all;
    size_t unseen;
    size_t idle;
    size_t only_opened;
    size_t working;
    struct strv idle_names;
};

static void tally_clear(struct tally *tally)
{
    strv_clear(&tally->idle_names);
}

static void count_gpus(const struct node *node, struct tally *tally)
{
    for (size_t i = 0; i < GPUS_MAX; i++) {
        const struct gpu *gpu = &node->gpus[i];

        if (!gpu->known)
            continue;
        tally->all++;
        if (gpu->opened && !gpu->kernel_seen)
            tally->only_opened++;
        else if (gpu->opened || gpu->computed)
            tally->working++;
        else if (!gpu->sampled)
            tally->unseen++;
        else if (tally->idle++ < NAMED_MAX)
            strv_pushf(&tally->idle_names, "%.64s:%zu", node->name, i);
    }
}

static void fail_unseen(const struct usage *usage, const char *otherwise, struct strv *problems)
{
    AUTO_FREE char *why = text_line(text_or(usage->why_missing, otherwise), TEXT_MAX);

    strv_pushf(problems, "gpu-used: cannot see whether a GPU was used: %s", why);
}

static void expect_any(const struct step *step, const struct usage *usage,
                       const struct tally *tally, struct job_result *job, struct strv *problems)
{
    if (tally->working)
        return;
    if (tally->only_opened)
        strv_pushf(&job->notes,
                   "step '%s' took GPU memory, but no kernel ran long enough to be seen",
                   step->name);
    else if (usage->why_missing || !tally->idle)
        fail_unseen(usage, "there are no samples; does the job ask for a GPU?", problems);
    else
        strv_pushf(problems,
                   "gpu-used: the job's GPUs stayed idle, so the step ran on the CPU (not seen: "
                   "%sa process that holds a GPU for less than 0.1 s)",
                   (long)usage->nodes.count < usage->job_nodes ? "nodes other than the first, and "
                                                               : "");
}

static void expect_all(const struct step *step, const struct usage *usage,
                       const struct tally *tally, struct job_result *job, struct strv *problems)
{
    AUTO_FREE char *joined = strv_join(&tally->idle_names, ", ");
    AUTO_FREE char *names = text_line(joined, TEXT_MAX);

    if (usage->too_many)
        fail_unseen(usage, "the job has too many GPUs to watch", problems);
    else if (!tally->all)
        fail_unseen(usage, "there are no samples; does the job ask for a GPU?", problems);
    else if (tally->unseen || (long)usage->nodes.count < usage->job_nodes ||
             (tally->idle && usage->why_missing))
        fail_unseen(usage, "some of the job's GPUs have no samples", problems);
    else if (tally->idle)
        strv_pushf(problems, "gpu-used: %zu of the job's %zu GPUs stayed idle (%s%s)", tally->idle,
                   tally->all, names, tally->idle > NAMED_MAX ? " and more" : "");
    else if (tally->only_opened)
        strv_pushf(&job->notes,
                   "step '%s' took memory on every GPU, but on %zu of %zu no kernel ran long "
                   "enough to be seen",
                   step->name, tally->only_opened, tally->all);
}

void gpu_check(const struct step *step, const char *samples, struct job_result *job,
               struct strv *problems)
{
    AUTO(usage) struct usage usage = {.peak = no_point};
    AUTO(tally) struct tally tally = {0};

    for (records_open(&usage.records, samples); records_next(&usage.records);)
        take_line(&usage);
    VEC_EACH (node, &usage.nodes)
        count_gpus(node, &tally);
    job->gpu.peak_utilization = fmax(job->gpu.peak_utilization, usage.peak.utilization);
    job->gpu.peak_memory_mib = fmax(job->gpu.peak_memory_mib, usage.peak.memory_mib);
    if (step->all_gpus_used)
        expect_all(step, &usage, &tally, job, problems);
    else if (step->gpu_used)
        expect_any(step, &usage, &tally, job, problems);
}
