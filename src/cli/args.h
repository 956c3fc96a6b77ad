/* The command line. One table of options gives the parser, --help, the manual and completions. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum option_kind {
    OPTION_FLAG,
    OPTION_TEXT,
    OPTION_PATH,     /* text that completes as a file's name */
    OPTION_COUNT,    /* a whole number from 0 up */
    OPTION_DURATION, /* with a unit */
};

/* A table of these ends with all zeros. */
struct option_spec {
    const char *name;
    char letter;
    enum option_kind kind;
    const char *value; /* its name in the help, as in FILE */
    const char *help;  /* lower case, no full stop */
};

struct option_group {
    const char *title;
    const struct option_spec *options;
};

enum {
    OPTION_GROUPS_MAX = 7
};

struct given_option {
    const struct option_spec *spec;
    const char *value;
};

struct args {
    VEC(struct given_option) options; /* in the order given */
    struct strv operands;             /* before "--" */
    struct strv command;              /* after "--" */
    bool has_dashes;
    bool help;
};

/* `groups` ends with a NULL title or at OPTION_GROUPS_MAX; argv[0] is passed over. Counts and
 * durations are checked here. */
int args_parse(struct args *args, const struct option_group *groups, int argc, char **argv,
               struct error *err);
void args_clear(struct args *args);

bool args_has(const struct args *args, const char *name);
/* The last value given, or NULL. */
const char *args_text(const struct args *args, const char *name);
/* The last count, or duration in seconds. */
long args_number(const struct args *args, const char *name, long fallback);
/* As --NAME=VALUE, or --NAME. */
char *args_spell(const struct given_option *given);
/* Appends every value given. */
void args_list(const struct args *args, const char *name, struct strv *values);
