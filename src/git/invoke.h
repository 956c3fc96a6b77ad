/* Running the git program; private to this folder. Git never prompts, runs no hook or monitor that
 * a repository names, and reaches no remote unless git_go_online() says so. */
#pragma once

#include "base/process.h"
#include "git/mirror.h"

/* Sets up `git -C folder`, to which the caller adds options, a command and its arguments. */
void git_begin(struct process *git, const char *folder);
/* Adds `-c SETTING`. */
void git_set(struct process *git, const char *format, ...) PRINTF_LIKE(2);
/* Allows the usual transports, and offers the token to its own server. Before the command. */
void git_go_online(struct process *git, const struct git_access *access);
/* Runs it; a failure is told in git's own words. */
int git_finish(struct process *git, struct error *err);

/* All three steps, offline. Returns the output without its last newline. */
char *git_ask(const char *folder, struct error *err, ...) __attribute__((sentinel));
/* The same where the output does not matter. */
int git_do(const char *folder, struct error *err, ...) __attribute__((sentinel));
/* Appends the NUL-terminated items of the output. */
void git_items(const struct process *git, struct strv *items);
