/* Reading what a job's script has recorded. The file is untrusted: a bad line is passed over. */
#pragma once

#include "base/strmap.h"

/* Times are by the node's clock, and mean something only as differences. */
struct step_record {
    double started; /* NAN if it has not */
    double ended;
    long exit_code; /* UNKNOWN until it has ended */
    bool timed_out;
    bool overflowed;    /* its output reached limits.log */
    bool unfinished;    /* a filter of its output never ended */
    bool out_of_memory; /* as srun says; see engine/slurm_messages.h */
    bool interrupted;   /* the script had been told to stop by then */
    char *unready;      /* why its setup or a module failed */
};

struct announced_file {
    char *name; /* in the attempt's steps/ */
    long size;
};

/* The copy of a job's artifacts in the attempt's folder. */
struct announced_artifacts {
    bool kept;
    long files;
    long bytes;
};

struct records {
    double started; /* NAN until the script has */
    double ended;
    char *nodes;
    char *first_node;
    char *signal; /* that told the script itself to stop */
    bool lease_expired;
    bool requeued;
    char *fault; /* the cluster is at fault, in plain words */
    char *faulty_node;
    char *unprepared; /* why `prepare` could not start, or the image could not be had */
    long gpus;        /* that came with whole nodes; 0 if it does not say */
    VEC(struct step_record) steps; /* one for each step of the job */
    VEC(struct announced_file) files;
    struct announced_artifacts artifacts;
    bool exists;
    bool cut;      /* the file has lost some of what we have read */
    long consumed; /* bytes of the file */
};

void records_init(struct records *records, size_t steps);
/* Takes in the whole lines of `text`, and returns their length. */
size_t records_parse(struct records *records, const char *text, size_t length);
/* Takes in what the file has gained. Returns whether there was anything. */
bool records_read(struct records *records, const char *path);
void records_clear(struct records *records);

/* Adds the variables that the script kept for a step in that file. */
void records_variables(const char *path, struct strmap *variables);
