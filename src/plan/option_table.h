/* The options of sbatch, from Slurm 20.11 to 26.05. A site's SPANK plugins may add others. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum option_value {
    VALUE_TEXT,
    VALUE_NONE,
    VALUE_OPTIONAL,
    VALUE_AMOUNT,
    VALUE_NODES,
    VALUE_GPUS,
    VALUE_GRES,
    VALUE_TIME,
};

struct sbatch_option {
    const char *name;
    enum option_value value;
    char letter;
    bool in_scripts;      /* reserved, yet a script may have it: see plan/script_options.h */
    const char *reserved; /* why users cannot set it, or NULL */
};

/* Both give NULL for an option that is not sbatch's own. */
const struct sbatch_option *sbatch_option_named(const char *name);
const struct sbatch_option *sbatch_option_lettered(char letter);
/* Appends the names that start with `prefix`. */
void sbatch_option_names(const char *prefix, struct strv *names);
/* Whether sbatch refuses, or ignores, one of the two when both are given. */
bool sbatch_options_clash(const char *a, const char *b);
