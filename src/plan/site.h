/* The site file: where and how much. */
#pragma once

#include "base/error.h"
#include "base/strmap.h"
#include "base/strv.h"
#include "plan/site_publish.h"

#define LOG_LIMIT_DEFAULT (4L << 30)

/* Each is UNKNOWN or NAN where the site sets none. */
struct limits {
    long nodes;
    long gpus; /* for one job */
    long time; /* seconds */
    double gpu_hours_per_run;
    double gpu_hours_per_day;
    long log;      /* bytes of one step's output; always set */
    long prepares; /* at once, for one repository; default 4 */
    long jobs;     /* queued or running at once, over all runs */
    long cache;    /* bytes of all caches */
};

/* Seconds for which a finished run keeps its files; UNKNOWN for as long as it is kept. */
struct keep_workspace {
    long passed;
    long failed;
};

/* Paths have ~ expanded. Each may be NULL. */
struct github_settings {
    char *api_url;
    char *server_url;
    char *token_file;
    char *app_id;
    char *key_file;
    char *ca_file;
    long retry_time; /* seconds; default 60 */
};

struct repository {
    char *name; /* OWNER/NAME */
    char *url;  /* to fetch from; NULL for GitHub's */
    struct strv branches;
    struct strmap secrets; /* from a variable's name to the file with its value */
    bool pull_requests;
    bool nightly_issue;
    bool comments;  /* `comment: on-failure` */
    bool publishes; /* default true */
};

/* Durations are seconds, with their defaults filled in. */
struct site {
    char *path; /* NULL without a file */
    char *name; /* or NULL */
    struct limits limits;
    double min_query_interval; /* default 0 */
    double poll_interval;      /* between looks at a job's files; default 0.05 */
    long file_delay;           /* how late the file system may show a file; default 90 */
    long avoid_failed_nodes;   /* default 1 hour */
    long controller_timeout;   /* how long a run bears a silent controller; default 5 minutes */
    long keep;                 /* default 30 days */
    struct strv login_files;   /* default /etc/profile */
    struct strv pass_env;      /* names and patterns */
    struct strv submit_busy;   /* sbatch's words for "try later" */
    struct keep_workspace keep_workspace;
    struct github_settings github;
    struct publish_settings publish;
    VEC(struct repository) repositories;
    struct site_layers *layers; /* defaults and targets, for the planner */
};

/* Loads $SLURM_CI_CONFIG, else the user's file, else the installation's. None is fine. */
int site_load(struct site *site, struct error *err);
/* Loads that file, or the defaults for NULL. Both fill a site that owns nothing, and leave it to
 * be cleared also when they fail. */
int site_load_file(struct site *site, const char *path, struct error *err);
/* Appends the names of the targets, in the file's order. */
void site_targets(const struct site *site, struct strv *names);
/* The entry for OWNER/NAME, in any case, or NULL. Accepts NULL. */
const struct repository *site_repository(const struct site *site, const char *name);
/* The shorter of the two that are set, or UNKNOWN. */
long keep_workspace_soonest(const struct keep_workspace *keep);
void site_clear(struct site *site);
