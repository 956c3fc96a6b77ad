#include "checks/benchmark.h"

#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/text.h"

/* Google Benchmark writes NaN and Infinity, which JSON does not have. They become []. */
static void replace_non_finite(char *json)
{
    static const char *const words[] = {"NaN", "-NaN", "Infinity", "-Infinity"};
    bool quoted = false;

    for (char *at = json; *at; at++) {
        if (quoted && *at == '\\' && at[1])
            at++;
        else if (*at == '"')
            quoted = !quoted;
        for (size_t i = 0; !quoted && i < COUNT_OF(words); i++) {
            if (*at == *words[i] && text_starts(at, words[i])) {
                memset(at, ' ', strlen(words[i]));
                at[0] = '[';
                at[1] = ']';
            }
        }
    }
}

static json_t *load(const char *path, struct error *err)
{
    AUTO_CLOSE int fd = file_open_untrusted(path);
    AUTO(buf) struct buf content = {0};
    json_error_t why;

    if (fd < 0 || fd_read(fd, BENCHMARK_FILE_MAX, &content) < 0) {
        if (errno == EFBIG)
            fail(err, "it is larger than %d MiB", BENCHMARK_FILE_MAX >> 20);
        else
            fail(err, "%s", strerror(errno));
        return NULL;
    }

    AUTO_FREE char *text = text_utf8(buf_text(&content), content.length);
    replace_non_finite(text);
    json_t *root = json_loads(text, JSON_DECODE_INT_AS_REAL, &why);
    json_t *rows = json_incref(json_object_get(root, "benchmarks"));

    if (!root) {
        fail(err, "line %d: %s", why.line, why.text);
    } else if (!json_is_array(rows)) {
        fail(err, "it has no list of 'benchmarks'");
        json_decref(STEAL(rows));
    }
    json_decref(root);
    return rows;
}

static const char *text_of(const json_t *row, const char *key)
{
    return json_string_value(json_object_get(row, key));
}

static int read_row(const struct metric *metric, const json_t *row, struct samples *samples,
                    struct error *err)
{
    const char *field = text_or(metric->field, "real_time");
    const json_t *value = json_object_get(row, field);

    if (json_is_true(json_object_get(row, "error_occurred")) ||
        json_is_true(json_object_get(row, "skipped"))) {
        AUTO_FREE char *why = text_line(text_or(text_of(row, "error_message"),
                                                text_or(text_of(row, "skip_message"), "skipped")),
                                        200);

        return fail(err, "benchmark '%s' did not run: %s", metric->benchmark, why);
    }
    if (!value)
        return fail(err, "benchmark '%s' has no field '%s'", metric->benchmark, field);
    *VEC_PUSH(samples) = json_is_number(value) ? json_number_value(value) : NAN;
    return 0;
}

/* Also collects the names that it passes over. */
static int read_rows(const struct metric *metric, const json_t *rows, struct samples *samples,
                     struct strv *others, struct error *err)
{
    size_t before = samples->count;
    const json_t *median = NULL;
    const json_t *row;
    size_t i;

    json_array_foreach (rows, i, row) {
        const char *name = text_of(row, "name");

        if (name && text_same(name, metric->benchmark)) {
            if (read_row(metric, row, samples, err) < 0)
                return -1;
        } else if (text_same(text_of(row, "run_name"), metric->benchmark) &&
                   text_same(text_of(row, "aggregate_name"), "median")) {
            median = row;
        } else if (name) {
            strv_push(others, name);
        }
    }
    /* --benchmark_report_aggregates_only leaves the repetitions out. */
    return samples->count == before && median ? read_row(metric, median, samples, err) : 0;
}

int benchmark_read(const struct metric *metric, const struct strv *files, struct samples *samples,
                   struct error *err)
{
    AUTO(strv) struct strv others = {0};

    if (!files || !files->count)
        return fail(err, "the step wrote no file '%s'", metric->file);
    VEC_EACH (path, files) {
        json_t *rows = load(*path, err);

        if (!rows)
            return fail_context(err, "cannot read '%s'", metric->file);
        int status = read_rows(metric, rows, samples, &others, err);
        json_decref(rows);
        if (status < 0)
            return -1;
    }
    if (samples->count)
        return 0;
    if (!others.count)
        return fail(err, "'%s' has no benchmarks", metric->file);

    const char *nearest = text_nearest(metric->benchmark, &others);
    AUTO_FREE char *hint = text_line(nearest ? nearest : others.items[0], 200);
    return fail(err, "'%s' has no benchmark '%s' (%s '%s'%s)", metric->file, metric->benchmark,
                nearest ? "did you mean" : "its first is", hint, nearest ? "?" : "");
}
