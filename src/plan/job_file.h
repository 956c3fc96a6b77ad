/* The job file, and which of its jobs a run has. */
#pragma once

#include "plan/layer.h"
#include "plan/planner.h"

#define DEFAULT_JOB_FILE ".slurm-ci.yml"
#define DEFAULT_MODE "smoke"

/* A job of the file that a group needs. */
struct need {
    struct group *items; /* its groups */
    size_t count;
    const struct yaml_node *node; /* its name in `needs`, or the pattern that has found it */
};

/* A job of the file in one mode, or one of its variants. The site's layers are not in its stack. */
struct group {
    const char *base;
    const char *variant; /* or NULL */
    char *name;
    struct stack stack;
    struct strv shards; /* all their names */
    VEC(struct need) needs;
    char *workspace;
    bool chosen;        /* for the run, as a whole */
    struct strv picked; /* shards that were named */
    bool elsewhere;     /* its `sites` leaves this one out */
    bool only_needed;   /* another job of the run needs it, and it was not named */
};

struct job_file {
    struct yaml_node root;
    bool fail_fast;
    bool git_history;
    VEC(struct group) groups; /* in the file's order */
};

/* Fills a file that is all zeros, and checks all that does not depend on the mode. */
int job_file_parse(struct job_file *file, const char *bytes, size_t length, struct error *err);
/* Appends the modes, starting with DEFAULT_MODE. */
void job_file_modes(const struct job_file *file, struct strv *modes);
/* Makes the groups of a mode, and checks their `needs`. Once for each file. */
int job_file_expand(struct job_file *file, const char *mode, struct error *err);
/* on_awaits() of the first group that has an answer and is not chosen. */
const char *job_file_awaits(const struct job_file *file, const struct event *event);
/* Marks the groups that the request's jobs or its event call for, with all that those need.
 * `site` is the site's name, or NULL. */
int job_file_choose(struct job_file *file, const struct plan_request *request, const char *site,
                    struct error *err);
void job_file_clear(struct job_file *file);
