/* The kinds of line that tell why a step failed: one table, and finding a line's row in it. */
#pragma once

#include "base/buf.h"

/* How much a line explains. A higher rank wins, and within a rank the first line. */
enum rank {
    RANK_NONE,
    RANK_ECHO,       /* something else has failed: make's "Error 2" */
    RANK_TEST,       /* a test has, with no word on why */
    RANK_COMPLAINT,  /* any program's "error: ..." */
    RANK_UNFINISHED, /* a test case began and never ended */
    RANK_CRASH,      /* a signal */
    RANK_SUSPECT,    /* what often comes before one: undefined behaviour, a damaged heap */
    RANK_ERROR,      /* an error in a form that we know */
};

enum role {
    ROLE_CANDIDATE, /* of its rank; with none it only keeps a line from the rows below */
    ROLE_PLACE,     /* says where an error of the same family, on a later line, is */
    ROLE_CHAIN,     /* the exception above has led to another */
    ROLE_CASE_BEGINS,
    ROLE_CASE_PASSED,
    ROLE_CASE_FAILED,
    ROLE_TEST_PASSED, /* of ctest: $1 is the test's number */
    ROLE_TEST_FAILED,
};

enum family {
    FAMILY_NONE,
    FAMILY_FORTRAN,
    FAMILY_PYTHON,
    FAMILY_PYTEST,
};

struct kind {
    enum rank rank;
    const char *const *patterns;
    const char *form; /* what to quote, with $1 for the first %s or %d; NULL for the line */
    enum role role;
    enum family family;
    int more;        /* how many further lines may belong to the message */
    bool survivable; /* programs print it and carry on */
    bool fails_case; /* whatever is then said of its GoogleTest case */
    bool sanitizer;
};

enum {
    KIND_PARTS = 6
};

struct kind_match {
    const struct kind *kind;
    const char *key; /* where the pattern's longest words are in the line */
    struct kind_part {
        const char *start;
        size_t length;
    } parts[KIND_PARTS];
};

/* Sets `match` if a row has a pattern for the line. `whole` says that the line has its start. */
void kind_find(struct kind_match *match, const char *line, size_t length, bool whole);
/* Appends `form` with the match's parts. */
void kind_put_form(struct buf *out, const char *form, const struct kind_match *match);

/* Of the line that ends a Python traceback, which may be any name. */
extern const struct kind kind_of_exception;
/* Ends with a row that has no patterns. */
extern const struct kind kinds[];
