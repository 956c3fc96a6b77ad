/* A shell's output on its way to our own streams, where the run has secrets to mask. */
#pragma once

#include <sys/types.h>

#include "base/secrets.h"

struct shell_stream {
    int ends[2];     /* of its pipe or terminal; -1 once closed */
    struct buf seen; /* the latest bytes */
    size_t passed;   /* how many of them have been passed on */
};

struct shell_output {
    const struct secrets *secrets;
    bool is_terminal;
    pid_t child;
    struct shell_stream streams[2];
};

/* Without secrets there are no pipes, and the child has our streams. */
int shell_output_open(struct shell_output *output, const struct secrets *secrets, bool is_terminal);
/* Right after fork(), on both sides, with what that has returned. */
void shell_output_connect(struct shell_output *output, pid_t child);
/* Passes on what comes within that time. */
void shell_output_pass(struct shell_output *output, double seconds);
/* Passes on what is left, once the child has ended. */
void shell_output_clear(struct shell_output *output);
