/* Where the installed files are, found from the program's own place so that the tree can move. */
#pragma once

/* The path of this program. */
char *install_program(void);
/* The path of `name` in our folder below libexecdir, or beside a program that is not installed. */
char *install_libexec(const char *name);
/* The path of `name` below sysconfdir. */
char *install_sysconf(const char *name);
