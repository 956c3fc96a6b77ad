/* The words and numbers that all reports share. */
#pragma once

#include "report/table.h"
#include "result/result.h"

/* Use as words_number(x).text. What is not known gives "". */
struct words {
    char text[96];
};

/* Four significant digits, as in 0.01495, 1234 or 2.007e6. */
struct words words_number(double value);
struct words words_duration(double seconds);
struct words words_gpu_hours(double gpu_seconds);
/* How `value` differs from `base`, as in +4.2%. */
struct words words_change(double base, double value);
/* As in "40 passed, 1 failed, 2 skipped". */
struct words words_tests(const struct test_totals *tests);
/* As in "1 shard" or "2 shards". */
struct words words_count(size_t count, const char *noun);
/* A time of clock_format(), as in "2026-12-25 11:42 UTC". */
struct words words_time(const char *time);

/* The verdict as result.json has it, or else the state. */
const char *words_status(enum state state, enum verdict verdict);
/* The same for a heading, as in "Cluster fault". */
const char *words_title(enum state state, enum verdict verdict);
/* The same after a job's name, as in "timed out". */
const char *words_ending(enum verdict verdict);
/* What the verdict does not mean, where it is easily mistaken; else NULL. */
const char *words_caveat(enum verdict verdict);
enum tone words_tone(enum verdict verdict);
/* The name of the output with a step's code, as in build_rc; `job` may be NULL. */
char *words_code_name(const char *job, const char *step);
