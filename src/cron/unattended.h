/* What gc, nightly and poll share: the callbacks that src/cron works through. */
#pragma once

#include "cron/cron.h"
#include "watch/watch.h"

/* --verbose. */
extern const struct option_spec unattended_options[];

struct unattended {
    struct cron cron; /* first, so that a callback finds the rest */
    struct context context;
    const struct args *args;
    bool verbose; /* someone is looking on: a terminal, a workflow's log or --verbose */
    bool cancels; /* as in struct watch, for what is waited for */
    bool shown;   /* a run was watched with PACE_SHOW, and gave this exit status: */
    int status;
};

/* Loads the site file and catches signals. Borrows `args`. */
int unattended_open(struct unattended *self, const struct args *args, struct error *err);
/* Accepts all zeros. */
void unattended_clear(struct unattended *self);
/* Appends those of the options that say how to run the jobs, in the form of struct order. */
void unattended_keep_options(const struct args *args, struct strv *options);
/* 0, or the status for work that was interrupted or has failed in part. */
int unattended_status(const struct unattended *self);
