/* The far side of --ssh: it has the site file, Slurm and the state folder. */
#pragma once

/* Answers one call on standard input and output. */
void far_serve(void);
