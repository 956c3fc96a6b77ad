/* One try at the site's `publish`, in a background process. */
#pragma once

#include "plan/site.h"
#include "store/run.h"

/* The hidden command: slurm-ci publish-try STATE-FOLDER RUN */
#define PUBLISH_TRY_COMMAND "publish-try"

/* Starts this program again for it. Returns once a try, this or another, is under way or over. */
int publish_try_start(const struct run *run, struct error *err);
/* What that program then does. */
int publish_try_main(const struct run *run, const struct site *site, struct error *err);

bool publish_try_is_under_way(const struct run *run);
/* The same for any run of the state folder; it may miss one that began beside another. */
bool publish_try_is_any_under_way(const struct store *store);

/* A run's tries so far. */
struct publish_tries {
    long count;
    double ended; /* the last, by clock_wall() */
    char *error;  /* of the last, if it is over and has left no address */
};

/* `tries` is all zeros, and stays so where there has been none. */
void publish_tries_load(struct publish_tries *tries, const struct run *run);
void publish_tries_clear(struct publish_tries *tries);
