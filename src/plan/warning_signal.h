/* sbatch's --signal, which warns a job of its time limit.
 *
 * With B: Slurm signals the batch shell. That is our script, which passes the signal on to the
 * step's shell. It could not tell a warning by TERM from a cancel, nor catch KILL at all, so Slurm
 * is asked to send a stand-in for such signals. */
#pragma once

struct warning_signal {
    int wanted; /* by the user; 0 if there is none, or if sbatch will refuse it */
    int sent;   /* to the batch shell; 0 if Slurm signals the tasks of srun instead */
};

/* `value` is the option's, or NULL. */
struct warning_signal warning_signal_parse(const char *value);
/* The value that sbatch gets. */
char *warning_signal_for_sbatch(const char *value);
/* What the option comes to when it is given twice: sbatch keeps the first one's B and R. */
char *warning_signal_repeated(const char *first, const char *second);
