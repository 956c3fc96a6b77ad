/* A command of slurm-ci. Each file of src/cmd/ defines one, and main.c lists them. */
#pragma once

#include "cli/args.h"

enum {
    OPERANDS_ANY = -1
};

struct command {
    const char *name;        /* one word, or two as in "artifacts list" */
    const char *summary;     /* one line, lower case */
    const char *usage;       /* what follows the name; a line for each form */
    const char *description; /* paragraphs, each on one line */
    const char *examples;    /* shell text */
    struct option_group groups[OPTION_GROUPS_MAX];
    int min_operands;
    int max_operands;
    bool takes_command; /* after "--" */
    /* Returns the exit status; or -1 with `err` filled, which is printed and gives status 64. */
    int (*run)(const struct args *args, struct error *err);
};

/* Ends with NULL. */
extern const struct command *const commands[];
