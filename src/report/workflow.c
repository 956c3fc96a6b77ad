#include "report/workflow.h"

#include <fcntl.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/random.h"
#include "base/text.h"
#include "report/excerpt.h"
#include "report/markdown.h"
#include "report/view.h"
#include "report/words.h"
#include "result/run_verdict.h"
#include "result/test_place.h"
#include "store/run.h"

/* The runner's limits. */
enum {
    SUMMARY_MAX = 1024 * 1024, /* past it, the step's whole summary is dropped */
    ANNOTATIONS_MAX = 10,      /* of each level, in a step */
    MESSAGE_MAX = 4000,
    TITLE_MAX = 255
};

bool in_workflow(void)
{
    return text_same(getenv("GITHUB_ACTIONS"), "true");
}

static int append(const char *variable, const char *path, const struct buf *text, struct error *err)
{
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);

    if (fd < 0 || fd_write(fd, buf_text(text), text->length) < 0)
        return fail_errno(err, "cannot write '%s', which %s names", path, variable);
    return 0;
}

static void put_output(struct buf *out, const char *name, const char *value)
{
    if (!value)
        return;
    if (!strpbrk(value, "\r\n") && !strstr(value, "<<")) {
        buf_printf(out, "%s=%s\n", name, value);
        return;
    }
    AUTO_FREE char *end = random_token(24);
    buf_printf(out, "%s<<%s\n%s\n%s\n", name, end, value, end);
}

static void put_code(struct buf *out, const char *job, const struct step_result *step)
{
    AUTO_FREE char *name = words_code_name(job, step->name);

    buf_printf(out, "%s=%ld\n", name, step->exit_code);
}

static void put_codes(struct buf *out, const struct result *result, bool failing)
{
    VEC_EACH (job, &result->jobs) {
        VEC_EACH (step, &job->steps) {
            if (step->exit_code == UNKNOWN || (step->exit_code != 0) != failing)
                continue;
            put_code(out, job->name, step);
            if (result->jobs.count == 1)
                put_code(out, NULL, step);
        }
    }
}

int workflow_outputs(const struct run *run, const struct result *result, const char *artifact_name,
                     struct error *err)
{
    const char *file = text_or(getenv("GITHUB_OUTPUT"), NULL);
    AUTO(buf) struct buf text = {0};

    if (!file)
        return 0;
    put_output(&text, "run", run->id);
    if (result->state == STATE_FINISHED) {
        AUTO_FREE char *path = run_path(run, RUN_RESULT);
        AUTO_FREE char *page = run_path(run, RUN_PAGE);

        put_output(&text, "verdict", verdict_names[result->verdict]);
        buf_printf(&text, "exit_code=%ld\n", result->exit_code);
        put_output(&text, "result", path);
        put_output(&text, "report", file_exists(page) ? page : NULL);
    }
    put_output(&text, "archive", result->archive);
    put_output(&text, "artifact_name", artifact_name);
    if (result->jobs.count == 1)
        put_output(&text, "job_id", result->jobs.items->slurm.id);
    /* Two steps can come to one name. The later line wins, so a failure is never hidden. */
    put_codes(&text, result, false);
    put_codes(&text, result, true);
    return append("GITHUB_OUTPUT", file, &text, err);
}

int workflow_summary(const struct excerpts *excerpts, const struct result *result,
                     struct error *err)
{
    const char *path = text_or(getenv("GITHUB_STEP_SUMMARY"), NULL);
    AUTO(buf) struct buf text = {0};
    struct stat status;

    if (!path)
        return 0;
    size_t used = stat(path, &status) == 0 ? (size_t)status.st_size : 0;
    if (used + 2 >= SUMMARY_MAX)
        return fail(err, "cannot add to the step's summary: '%s' is full", path);
    if (used)
        buf_puts(&text, "\n\n");
    markdown_report(&text, excerpts, result, NULL, SUMMARY_MAX - used - text.length);
    return append("GITHUB_STEP_SUMMARY", path, &text, err);
}

static void put_escaped(struct buf *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            buf_printf(out, "%%%02X", *text);
        else
            buf_putc(out, *text);
    }
}

void workflow_command(struct buf *out, const char *name, const char *data)
{
    buf_printf(out, "::%s::", name);
    put_escaped(out, text_or(data, ""), "%\r\n");
    buf_putc(out, '\n');
}

static void put_property(struct buf *out, const char *key, const char *value, size_t max)
{
    AUTO_FREE char *line = text_inert(value, max);

    buf_printf(out, "%s=", key);
    put_escaped(out, line, "%:,");
}

static void annotate(struct buf *out, const char *level, const char *title, const char *file,
                     long line, const char *message)
{
    AUTO_FREE char *clean = excerpt_clean(message, strnlen(message, MESSAGE_MAX));
    AUTO(buf) struct buf name = {0};

    for (char *at = clean; (at = strstr(at, "##["));)
        at[1] = ' ';
    buf_printf(&name, "%s ", level);
    if (file) {
        put_property(&name, "file", file, MESSAGE_MAX);
        buf_printf(&name, ",line=%ld,", line);
    }
    put_property(&name, "title", title, TITLE_MAX);
    workflow_command(out, name.data, clean);
}

static void annotate_verdict(struct buf *out, const char *level, const struct view *view)
{
    const char *caveat = words_caveat(view->verdict);
    AUTO_FREE char *title =
        xasprintf("%s: %s%s", view->whole ? "slurm-ci" : job_group(view->items),
                  words_title(view->state, view->verdict), view_title_suffix(view));
    AUTO_FREE char *message =
        xasprintf("%s%s%s", view->reason, caveat ? "\n" : "", text_or(caveat, ""));

    if (view->explained)
        replace(&message, xasprintf("%s\n%s", view->explained->cause.text, message));
    annotate(out, level, title, NULL, 0, message);
}

/* Of the jobs that count against the run, or of those that allow-failure forgives. A test that is
 * in `seen` has its annotation already. */
static void annotate_tests(struct buf *out, const struct result *result, bool allowed, size_t room,
                           struct strv *seen)
{
    size_t most = seen->count + room;

    VEC_EACH (job, &result->jobs) {
        if (job_is_allowed(job) != allowed || job->side == SIDE_BEFORE ||
            job->verdict == VERDICT_INFRASTRUCTURE)
            continue;
        VEC_EACH (test, &job->failed_tests) {
            if (seen->count == most)
                return;
            AUTO_FREE char *file = test_place_path(result, test);
            if (!file)
                continue;
            const char *name = text_or(test->name, "a test");
            AUTO_FREE char *key = xasprintf("%s:%ld:%s", file, test->line, name);
            if (strv_has(seen, key))
                continue;
            strv_push(seen, key);
            annotate(out, allowed ? "warning" : "error", name, file, test->line,
                     text_or(test->message, "the test failed"));
        }
    }
}

void workflow_annotations(struct buf *out, const struct result *result, bool tests)
{
    AUTO(view) struct view view = {0};
    AUTO(view) struct view group = {0};
    AUTO(strv) struct strv seen = {0};
    size_t warnings = 0;

    if (result->state != STATE_FINISHED)
        return;
    view_open(&view, result, NULL);
    if (view.verdict != VERDICT_PASSED)
        annotate_verdict(out, verdict_is_bad(view.verdict) ? "error" : "notice", &view);
    if (tests && verdict_is_bad(view.verdict))
        annotate_tests(out, result, false, ANNOTATIONS_MAX - 1, &seen);
    while (warnings < ANNOTATIONS_MAX && view_next_group(&group, &view)) {
        if ((group.allowed || (group.flaky && group.verdict == VERDICT_PASSED)) &&
            view_includes(&view, group.items)) {
            annotate_verdict(out, "warning", &group);
            warnings++;
        }
    }
    if (tests)
        annotate_tests(out, result, true, ANNOTATIONS_MAX - warnings, &seen);
}
