#include "plan/option_table.h"

#include <string.h>

#include "base/text.h"

static const char logs[] = "slurm-ci keeps the job's output itself";
static const char environment[] = "use 'env' or --env for the job's environment";
static const char retries[] = "slurm-ci retries jobs itself; see 'infra-retries'";
static const char answer[] = "slurm-ci must read sbatch's own answer";
static const char no_job[] = "no job would run; see --dry-run and 'slurm-ci check'";
static const char identity[] = "jobs run as the user who submits them";

static const struct sbatch_option options[] = {
    {"account", VALUE_TEXT, 'A'},
    {"acctg-freq"},
    {"array", VALUE_TEXT, 'a', .in_scripts = true, .reserved = "use 'shards' in a job file"},
    {"autocomplete", VALUE_TEXT, .reserved = no_job},
    {"batch"},
    {"bb"},
    {"bbf"},
    {"begin", VALUE_TEXT, 'b'},
    {"chdir", VALUE_TEXT, 'D', .in_scripts = true,
     .reserved = "a job works in the folder that it is submitted from"},
    {"cluster-constraint"},
    {"clusters", VALUE_TEXT, 'M'},
    {"comment"},
    {"consolidate-segments", VALUE_NONE},
    {"constraint", VALUE_TEXT, 'C'},
    {"container"},
    {"container-id"},
    {"context"},
    {"contiguous", VALUE_NONE},
    {"core-spec", VALUE_TEXT, 'S'},
    {"cores-per-socket"},
    {"cpu-freq"},
    {"cpus-per-gpu", VALUE_AMOUNT},
    {"cpus-per-task", VALUE_AMOUNT, 'c'},
    {"deadline"},
    {"delay-boot"},
    {"dependency", VALUE_TEXT, 'd', .in_scripts = true, .reserved = "use 'needs' in a job file"},
    {"distribution", VALUE_TEXT, 'm'},
    {"error", VALUE_TEXT, 'e', .in_scripts = true, .reserved = logs},
    {"exclude", VALUE_TEXT, 'x'},
    {"exclusive", VALUE_OPTIONAL},
    {"export", VALUE_TEXT, .in_scripts = true, .reserved = environment},
    {"export-file", VALUE_TEXT, .reserved = environment},
    {"external", VALUE_NONE, .reserved = no_job},
    {"extra"},
    {"extra-node-info", VALUE_TEXT, 'B'},
    {"get-user-env", VALUE_OPTIONAL, .in_scripts = true, .reserved = environment},
    {"gid", VALUE_TEXT, .reserved = identity},
    {"gpu-bind"},
    {"gpu-freq"},
    {"gpus", VALUE_GPUS, 'G'},
    {"gpus-per-node", VALUE_GPUS},
    {"gpus-per-socket", VALUE_GPUS},
    {"gpus-per-task", VALUE_GPUS},
    {"gres", VALUE_GRES},
    {"gres-flags"},
    {"help", VALUE_NONE, 'h', .reserved = no_job},
    {"hint"},
    {"hold", VALUE_NONE, 'H', .reserved = "a held job would never start"},
    {"ignore-pbs", VALUE_NONE},
    {"input", VALUE_TEXT, 'i', .in_scripts = true,
     .reserved = "steps have no input; redirect it in the command"},
    {"job-name", VALUE_TEXT, 'J', .in_scripts = true,
     .reserved = "slurm-ci finds its jobs by their names; see --name"},
    {"kill-on-invalid-dep"},
    {"licenses", VALUE_TEXT, 'L'},
    {"mail-type"},
    {"mail-user"},
    {"mcs-label"},
    {"mem"},
    {"mem-bind"},
    {"mem-per-cpu"},
    {"mem-per-gpu"},
    {"mem-update"},
    {"mincpus"},
    {"network"},
    {"nice", VALUE_OPTIONAL},
    {"no-kill", VALUE_OPTIONAL, 'k'},
    {"no-requeue", VALUE_NONE, .in_scripts = true, .reserved = retries},
    {"nodefile", VALUE_TEXT, 'F'},
    {"nodelist", VALUE_TEXT, 'w'},
    {"nodes", VALUE_NODES, 'N'},
    {"ntasks", VALUE_AMOUNT, 'n'},
    {"ntasks-per-core", VALUE_AMOUNT},
    {"ntasks-per-gpu", VALUE_AMOUNT},
    {"ntasks-per-node", VALUE_AMOUNT},
    {"ntasks-per-socket", VALUE_AMOUNT},
    {"ntasks-per-tres", VALUE_AMOUNT},
    {"oom-kill-step", VALUE_OPTIONAL},
    {"open-mode", VALUE_TEXT, .in_scripts = true, .reserved = logs},
    {"output", VALUE_TEXT, 'o', .in_scripts = true, .reserved = logs},
    {"overcommit", VALUE_NONE, 'O'},
    {"oversubscribe", VALUE_NONE, 's'},
    {"parsable", VALUE_NONE, .in_scripts = true, .reserved = answer},
    {"partition", VALUE_TEXT, 'p'},
    {"power"},
    {"prefer"},
    {"priority"},
    {"profile"},
    {"propagate", VALUE_OPTIONAL},
    {"qos", VALUE_TEXT, 'q'},
    {"quiet", VALUE_NONE, 'Q', .in_scripts = true, .reserved = answer},
    {"reboot", VALUE_NONE},
    {"requeue", VALUE_OPTIONAL, .in_scripts = true, .reserved = retries},
    {"reservation"},
    {"resources"},
    {"resv-ports", VALUE_OPTIONAL},
    {"runtime"},
    {"segment"},
    {"signal"},
    {"sockets-per-node"},
    {"spread-job", VALUE_NONE},
    {"spread-segments", VALUE_NONE},
    {"stepmgr", VALUE_NONE},
    {"switches"},
    {"test-only", VALUE_NONE, .reserved = no_job},
    {"thread-spec"},
    {"threads-per-core"},
    {"time", VALUE_TIME, 't'},
    {"time-min", VALUE_TIME},
    {"tmp"},
    {"tres-bind"},
    {"tres-per-task", VALUE_GRES},
    {"uid", VALUE_TEXT, .reserved = identity},
    {"usage", VALUE_NONE, .reserved = no_job},
    {"use-min-nodes", VALUE_NONE},
    {"verbose", VALUE_NONE, 'v'},
    {"version", VALUE_NONE, 'V', .reserved = no_job},
    {"wait", VALUE_NONE, 'W', .in_scripts = true, .reserved = "slurm-ci waits for the job itself"},
    {"wait-all-nodes"},
    {"wckey"},
    {"wrap", VALUE_TEXT, .reserved = "give the command after '--', or as a step"},
};

static const char *const clashes[][2] = {
    {"mem", "mem-per-cpu"},
    {"mem", "mem-per-gpu"},
    {"mem-per-cpu", "mem-per-gpu"},
    {"cpus-per-task", "cpus-per-gpu"},
    {"exclusive", "oversubscribe"},
    {"core-spec", "thread-spec"},
    {"nodelist", "nodefile"},
    {"ntasks-per-gpu", "gpus-per-task"},
    {"ntasks-per-gpu", "gpus-per-socket"},
    {"ntasks-per-gpu", "ntasks-per-node"},
    {"ntasks-per-gpu", "tres-per-task"},
    {"hint", "ntasks-per-core"},
    {"hint", "threads-per-core"},
    {"hint", "extra-node-info"},
};

const struct sbatch_option *sbatch_option_named(const char *name)
{
    /* sbatch has two names for this one. */
    if (text_same(name, "cluster"))
        name = "clusters";
    if (strcmp(name, "tasks-per-node") == 0)
        name = "ntasks-per-node";
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (strcmp(options[i].name, name) == 0)
            return &options[i];
    return NULL;
}

const struct sbatch_option *sbatch_option_lettered(char letter)
{
    for (size_t i = 0; letter && i < COUNT_OF(options); i++)
        if (options[i].letter == letter)
            return &options[i];
    return NULL;
}

void sbatch_option_names(const char *prefix, struct strv *names)
{
    for (size_t i = 0; i < COUNT_OF(options); i++)
        if (text_starts(options[i].name, prefix))
            strv_push(names, options[i].name);
    if (text_starts("tasks-per-node", prefix))
        strv_push(names, "tasks-per-node");
}

bool sbatch_options_clash(const char *a, const char *b)
{
    for (size_t i = 0; i < COUNT_OF(clashes); i++)
        for (size_t side = 0; side < 2; side++)
            if (strcmp(clashes[i][side], a) == 0 && strcmp(clashes[i][1 - side], b) == 0)
                return true;
    return false;
}
