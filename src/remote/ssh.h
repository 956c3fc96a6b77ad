/* The OpenSSH program, running one command on the far side. */
#pragma once

#include <sys/types.h>

#include "base/error.h"
#include "remote/link.h"

struct ssh {
    pid_t pid; /* 0 unless it runs */
    struct link link;
    int errors_fd;
    struct buf errors; /* the end of what it has said */
    bool greeted;      /* some command of this connect_to_server() has answered */
    int status;        /* once it has ended; -1 if we ended it */
};

/* `command` is text for the user's shell there, which may be tcsh. */
int ssh_start(struct ssh *ssh, const char *destination, const char *command, struct error *err);
/* link_exchange(), which also keeps what ssh says. */
void ssh_exchange(struct ssh *ssh, double seconds);
/* Closes its input, and kills it unless it ends within that time. */
void ssh_stop(struct ssh *ssh, double seconds);
/* The last line on its standard error, which is also the command's. */
char *ssh_last_error(const struct ssh *ssh);
/* Says why a stopped ssh gave no connection, with the cure. The kind is ERROR_LATER if another try
 * may work, and ERROR_MISSING if the login worked and the command did not. */
int ssh_explain(const struct ssh *ssh, const char *destination, struct error *err);
/* Accepts all zeros. */
void ssh_clear(struct ssh *ssh);
