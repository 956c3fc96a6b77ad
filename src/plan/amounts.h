/* Slurm's spellings of times, node counts and GPUs. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum {
    AMOUNT_MAX = 1000000 /* so that a product of three fits a long */
};

/* A whole number up to AMOUNT_MAX, else UNKNOWN. Takes NULL. */
long amount_parse(const char *text);

/* Reads a duration or one of Slurm's forms, rounded up to minutes as Slurm does. "No limit" gives
 * UNKNOWN. */
int time_limit_parse(const char *text, long *seconds, struct error *err);
char *time_limit_format(long seconds);

/* Reads a whole number with K, M, G or T, which are powers of 1024 as for sbatch's --mem. */
int size_parse(const char *text, long *bytes, struct error *err);

/* Reads 2, 2-4 or 1,2,4. Returns false for anything else. */
bool node_range_parse(const char *text, long *fewest, long *most);
/* The hosts in a list such as gpu[1-4,7],login1. */
long host_list_count(const char *text);

/* Sorts the items of --gres, which may be NULL. GPUs come out as --gpus-per-node spells them:
 * [TYPE:]COUNT. */
void gres_split(const char *gres, struct strv *gpus, struct strv *others);
/* The sum of a list of [TYPE:]COUNT; 0 for NULL, and UNKNOWN where it is no such list. */
long gpu_list_count(const char *text);
/* The same for the GPUs in --gres or --tres-per-task. */
long gres_gpu_count(const char *gres);
