#include "script/records.h"

#include <math.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/text.h"

enum {
    FIELDS_MAX = 4,
    LINE_MAX_BYTES = 4096,
    RECORDS_MAX_BYTES = 8 * 1024 * 1024,
    VARIABLES_MAX_BYTES = 256 * 1024
};

void records_init(struct records *records, size_t steps)
{
    *records = (struct records){.started = NAN, .ended = NAN};
    while (records->steps.count < steps)
        *VEC_PUSH(&records->steps) = (struct step_record){NAN, NAN, UNKNOWN};
}

static double read_time(const char *text)
{
    char *end;
    double time = strtod(text, &end);

    return end != text && !*end && time >= 0 && time < 1e12 ? time : NAN;
}

static void keep_first(char **slot, const char *text)
{
    if (!*slot && *text)
        *slot = text_line(text, 1000);
}

static void take_step_line(struct records *records, const char **field)
{
    long number = text_count(field[1]);

    if (number < 1 || (size_t)number > records->steps.count)
        return;
    struct step_record *step = &records->steps.items[number - 1];
    long code = text_count(field[3]);
    if (text_same(field[0], "step")) {
        step->started = read_time(field[2]);
    } else if (text_same(field[0], "exit") && code <= 255 && step->exit_code == UNKNOWN) {
        step->ended = read_time(field[2]);
        step->exit_code = code;
        step->interrupted = records->signal || records->fault;
    } else if (text_same(field[0], "timeout")) {
        step->timed_out = true;
    } else if (text_same(field[0], "overflow")) {
        step->overflowed = true;
    } else if (text_same(field[0], "unfinished")) {
        step->unfinished = true;
    } else if (text_same(field[0], "unready")) {
        keep_first(&step->unready, field[2]);
    }
}

static void take_line(struct records *records, char *line)
{
    const char *field[FIELDS_MAX];

    for (size_t i = 0; i < FIELDS_MAX; i++)
        field[i] = text_or(strsep(&line, "\t"), "");
    if (text_same(field[0], "start")) {
        records->started = read_time(field[1]);
        keep_first(&records->nodes, field[2]);
        keep_first(&records->first_node, field[3]);
    } else if (text_same(field[0], "end")) {
        records->ended = read_time(field[1]);
    } else if (text_same(field[0], "signal")) {
        keep_first(&records->signal, field[1]);
    } else if (text_same(field[0], "lease")) {
        records->lease_expired = true;
    } else if (text_same(field[0], "requeued")) {
        records->requeued = true;
    } else if (text_same(field[0], "fault")) {
        keep_first(&records->faulty_node, field[1]);
        keep_first(&records->fault, text_or(field[2], "the node could not run the job"));
    } else if (text_same(field[0], "unready") && text_same(field[1], "0")) {
        keep_first(&records->unprepared, field[2]);
    } else if (text_same(field[0], "gpus")) {
        records->gpus = text_count(field[1]) <= INT32_MAX ? text_count(field[1]) : 0;
    } else if (text_same(field[0], "artifacts")) {
        records->artifacts =
            (struct announced_artifacts){true, text_count(field[1]), text_count(field[2])};
    } else if (text_same(field[0], "file")) {
        if (*field[1] && !strchr(field[1], '/'))
            *VEC_PUSH(&records->files) =
                (struct announced_file){xstrdup(field[1]), text_count(field[2])};
    } else {
        take_step_line(records, field);
    }
}

size_t records_parse(struct records *records, const char *text, size_t length)
{
    size_t used = 0;
    const char *end;

    while (used < length && (end = memchr(text + used, '\n', length - used))) {
        size_t size = (size_t)(end - text) - used;

        /* NFS can show NULs for bytes that are still on their way. */
        if (memchr(text + used, '\0', size))
            break;
        AUTO_FREE char *line = xstrndup(text + used, size < LINE_MAX_BYTES ? size : 0);
        take_line(records, line);
        used += size + 1;
    }
    return used;
}

bool records_read(struct records *records, const char *path)
{
    AUTO_CLOSE int fd = file_open_untrusted(path);
    long size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    AUTO(buf) struct buf text = {0};

    records->exists = fd >= 0;
    records->cut |= size < records->consumed;
    if (size <= records->consumed || lseek(fd, records->consumed, SEEK_SET) < 0)
        return false;
    fd_read(fd, (size_t)(RECORDS_MAX_BYTES - records->consumed), &text);
    size_t used = records_parse(records, text.data, text.length);
    records->consumed += (long)used;
    return used;
}

void records_clear(struct records *records)
{
    VEC_EACH (step, &records->steps)
        free(step->unready);
    VEC_EACH (file, &records->files)
        free(file->name);
    free(records->steps.items);
    free(records->files.items);
    free(records->nodes);
    free(records->first_node);
    free(records->signal);
    free(records->fault);
    free(records->unprepared);
    free(records->faulty_node);
    records_init(records, 0);
}

void records_variables(const char *path, struct strmap *variables)
{
    AUTO_CLOSE int fd = file_open_untrusted(path);
    AUTO(buf) struct buf text = {0};

    if (fd < 0 || fd_read(fd, VARIABLES_MAX_BYTES, &text) < 0)
        return;
    for (size_t at = 0; at < text.length; at += strlen(text.data + at) + 1)
        strmap_assign(variables, text.data + at);
}
