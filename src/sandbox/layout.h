/* What one sandbox is made of: its folder, its ports and its nodes. */
#pragma once

#include <netinet/in.h>

#include "sandbox/sandbox.h"

enum {
    LAYOUT_CPU_NODES = 2 /* so that a retry has somewhere else to go */
};

struct layout_node {
    char *name;
    int port;
    bool has_gpus;
};

struct layout {
    const struct sandbox_options *options;
    char *folder; /* short, and free of anything that Slurm's files or a shell would interpret */
    char *user;
    int controller_port;
    int accounting_port;
    VEC(struct layout_node) nodes;
    struct strv gpus;  /* the device behind each GPU of a node */
    VEC(int) reserved; /* sockets that keep the ports ours */
};

/* Checks the options, reserves the ports and makes the empty folder. */
int layout_make(struct layout *layout, const struct sandbox_options *options, struct error *err);
/* The path of a file in the folder. */
char *layout_path(const struct layout *layout, const char *format, ...) PRINTF_LIKE(2);
/* Leaves the folder as it is. */
void layout_clear(struct layout *layout);

/* The address 127.0.0.1 with that port. */
struct sockaddr_in loopback_address(int port);
