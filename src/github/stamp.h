/* A stamp says whose a report is, to other processes that read it from GitHub. They may share no
 * file with us. It stands after the '#' of a status's link, or as a comment in a check run, where
 * no job can forge it. */
#pragma once

#include <stdbool.h>

enum {
    STAMP_ID_LENGTH = 8
};

struct stamp_id {
    char text[STAMP_ID_LENGTH + 1]; /* empty for none */
};

/* All zeros is that of a report without one. */
struct stamp {
    char run[32];            /* empty for a notice */
    struct stamp_id site;    /* a named site, or else a state folder */
    struct stamp_id leg;     /* one plan in one workflow run */
    long attempt;            /* of that workflow run */
    struct stamp_id overall; /* the overall status that needs this job */
    bool failed;             /* at this site */
    bool passed;
    bool echo;        /* it shows another report again */
    bool complete;    /* of an overall status: no job is missing, and all that it waits for have its
                         `overall` */
    bool held;        /* of an overall status: see on_awaits() */
    bool before_pull; /* of an overall status: it waits for the run of a pull request */
    bool by_pull;     /* of an overall status: such a run has made it `complete` */
};

/* Stands for any text; none for NULL. */
struct stamp_id stamp_id_of(const char *text);
bool stamp_id_same(struct stamp_id a, struct stamp_id b);

char *stamp_format(const struct stamp *stamp);
/* Finds one in `text`, which may be NULL. */
struct stamp stamp_parse(const char *text);

/* Whether `later` is from a re-run of the workflow's job that gave `earlier`, on any runner. */
bool stamp_is_rerun(const struct stamp *later, const struct stamp *earlier);
/* Whether a pass under `later` makes up for a failure under `earlier`. */
bool stamp_may_replace(const struct stamp *later, const struct stamp *earlier);
