/* How a site has set Slurm up. What a cluster says of itself is asked once in a process. */
#pragma once

#include "base/strmap.h"
#include "slurm/cluster.h"

/* The cluster's value for a key of slurm.conf, "" if it has none, or NULL. */
const char *setup_value(const struct cluster *cluster, const char *key, struct error *err);
/* Whether the sbatch on PATH is a site's script. Asks nothing. */
bool setup_has_wrapper(void);
/* Whether a wrapper or a filter may change a request before Slurm judges it. True when in doubt. */
bool setup_may_rewrite(const struct cluster *cluster);

/* Appends the rows of `sacctmgr show WORD...`, with '|' between the fields. The words end with
 * NULL. Without accounting there are none. */
int setup_accounting_rows(const struct cluster *cluster, struct strv *rows, struct error *err, ...)
    __attribute__((sentinel));
/* The word that selects the account of a job with these options there; NULL if it is not known. */
char *setup_account_selector(const struct cluster *cluster, const struct strmap *options);
/* Whether the QOS that a job with these options gets has a flag, such as PartitionTimeLimit. True
 * when in doubt. */
bool setup_qos_has_flag(const struct cluster *cluster, const struct strmap *options,
                        const char *flag);

/* Adds those of a list such as "a,b" or "all" that `names` lacks, as `struct cluster` takes them.
 * This host's own cluster is CLUSTER_LOCAL, and so is a name that Slurm does not know. */
int setup_find_clusters(const struct cluster *cluster, const char *list, struct strv *names,
                        struct error *err);
