/* This works on the result and not on the Markdown, where a secret may be escaped or cut in two. */
#include "report/redact.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"
#include "report/markdown.h"
#include "store/run.h"

#define PATH_ENDS " \t\n\"'`:;,()[]{}<>|=*"
#define WITHHELD "(in the logs)"

struct places {
    const char *home; /* or NULL */
    struct strv workspaces;
};

/* The length of `folder` if the path at `at` is in it, else 0. */
static size_t folder_length(const char *at, const char *folder)
{
    size_t length = folder ? strlen(folder) : 0;

    if (length < 2 || !text_starts(at, folder))
        return 0;
    return at[length] == '/' || strchr(PATH_ENDS, at[length]) ? length : 0;
}

/* Not the slash of a/b, of a URL or of a closing tag; but that of -I/path and of file:///path. */
static bool starts_path(const char *text, const char *at)
{
    size_t before = (size_t)(at - text);

    if (*at != '/' || at[1] == '/')
        return false;
    if (before >= 2 && at[-2] == '-' && isalpha((unsigned char)at[-1]))
        return before == 2 || strchr(PATH_ENDS, at[-3]);
    if (before >= 3 && (text_starts(at - 3, "://") || text_starts(at - 3, "\u2018")))
        return true;
    return !before || (strchr(PATH_ENDS "@", at[-1]) && at[-1] != '*');
}

static bool is_everywhere(const char *path)
{
    static const char *const roots[] = {"/bin/",     "/dev/",       "/etc/",        "/lib/",
                                        "/lib64/",   "/proc/",      "/sys/",        "/usr/bin/",
                                        "/usr/lib/", "/usr/lib64/", "/usr/include/"};

    for (size_t i = 0; i < COUNT_OF(roots); i++)
        if (text_starts(path, roots[i]))
            return true;
    return false;
}

/* Appends the short form of the path at `at`, and returns how much of the text that stands for. */
static size_t put_path(struct buf *out, const char *at, const struct places *places)
{
    size_t home = folder_length(at, places->home);
    size_t length = home + strcspn(at + home, PATH_ENDS);
    const char *last = memrchr(at, '/', length - (length > 1));

    VEC_EACH (workspace, &places->workspaces) {
        size_t inside = folder_length(at, *workspace);

        if (inside && at[inside] != '/')
            buf_putc(out, '.');
        if (inside)
            return inside + (at[inside] == '/');
    }
    if (home && last <= at + home) {
        buf_putc(out, '~');
        return home;
    }
    if (last == at || is_everywhere(at)) {
        buf_add(out, at, length);
        return length;
    }
    buf_puts(out, home ? "~/..." : "...");
    return (size_t)(last - at);
}

static char *shorten_paths(const char *text, const struct places *places)
{
    struct buf out = {0};

    for (const char *at = text; *at;) {
        if (starts_path(text, at))
            at += put_path(&out, at, places);
        else
            buf_putc(&out, *at++);
    }
    return buf_take(&out);
}

char *redact_paths(const char *text)
{
    return shorten_paths(text, &(struct places){getenv("HOME")});
}

struct redactor {
    const struct secrets *secrets;
    struct places places;
    bool blind; /* format 1 may lack the digests, and then what the job wrote is left out */
};

static void redactor_clear(struct redactor *redactor)
{
    strv_clear(&redactor->places.workspaces);
}

/* On the near side of --ssh, only the result knows of a lasting workspace. */
static void work_in(struct redactor *redactor, const struct run *run, size_t job, const char *known)
{
    strv_clear(&redactor->places.workspaces);
    if (text_or(known, NULL))
        strv_push(&redactor->places.workspaces, known);
    if (job < run->spec.plan.jobs.count)
        strv_push_owned(&redactor->places.workspaces,
                        run_workspace(run, &run->spec.plan.jobs.items[job]));
    if (run->spec.workspace)
        strv_push(&redactor->places.workspaces, run->spec.workspace);
}

static void redact(const struct redactor *redactor, char **text)
{
    if (!*text)
        return;
    AUTO_FREE char *masked = secrets_hide(redactor->secrets, *text);
    replace(text, shorten_paths(masked, &redactor->places));
}

/* For text that may quote the job's output. */
static void redact_quote(const struct redactor *redactor, char **text)
{
    if (redactor->blind && text_or(*text, NULL))
        replace(text, xstrdup(WITHHELD));
    redact(redactor, text);
}

static void redact_reason(const struct redactor *redactor, enum verdict verdict, char **reason)
{
    (verdict_is_bad(verdict) ? redact_quote : redact)(redactor, reason);
}

static void redact_test(const struct redactor *redactor, struct test_case *test)
{
    AUTO_FREE char *file = xstrdup(test->file);

    redact(redactor, &test->name);
    redact(redactor, &file);
    /* What is left of it would be no place for an annotation. */
    if (!text_same(file, test->file))
        replace(&test->file, NULL);
    redact_quote(redactor, &test->message);
    redact_quote(redactor, &test->output);
}

static void redact_job(const struct redactor *redactor, struct job_result *job)
{
    redact_reason(redactor, job->verdict, &job->reason);
    redact_quote(redactor, &job->cause.text);
    redact(redactor, &job->slurm.partition);
    replace(&job->workspace, NULL);
    redact_quote(redactor, &job->cache.reason);
    VEC_EACH (note, &job->notes)
        redact_quote(redactor, note);
    VEC_EACH (attempt, &job->attempts)
        redact_reason(redactor, attempt->verdict, &attempt->reason);
    VEC_EACH (step, &job->steps)
        redact_reason(redactor, step->verdict, &step->reason);
    VEC_EACH (test, &job->failed_tests)
        redact_test(redactor, test);
    VEC_EACH (test, &job->flaky_tests)
        redact_test(redactor, test);
}

/* The end of one very long line may start in the middle of a secret. */
static void redact_excerpt(const struct redactor *redactor, struct excerpt *excerpt)
{
    if (excerpt->text && redactor->secrets->lines.count && !strchr(excerpt->text, '\n') &&
        strlen(excerpt->text) > EXCERPTS_BYTES / 2)
        replace(&excerpt->text, xstrdup(WITHHELD));
    redact_quote(redactor, &excerpt->text);
}

static void redact_comparison(const struct redactor *redactor, struct job_comparison *job)
{
    struct test_names *lists[] = {&job->fixed, &job->broken, &job->added, &job->lost};

    for (size_t i = 0; i < COUNT_OF(lists); i++)
        VEC_EACH (name, &lists[i]->names)
            redact(redactor, name);
}

void redact_run(struct redacted *redacted, const struct run *run, const struct result *result,
                const struct excerpts *excerpts)
{
    AUTO(redactor)
    struct redactor redactor = {
        .secrets = &run->spec.secrets,
        .places.home = strmap_get(&run->spec.inherited, "HOME"),
        .blind = run->spec.named_variables && !run->spec.secrets.salt,
    };
    struct result *copy = &redacted->result;

    shape_copy(&result_shape, copy, result);
    VEC_EACH (excerpt, excerpts)
        shape_copy(&excerpt_shape, VEC_PUSH(&redacted->excerpts), excerpt);
    for (size_t i = 0; i < copy->jobs.count; i++) {
        work_in(&redactor, run, i, copy->jobs.items[i].workspace);
        redact_job(&redactor, &copy->jobs.items[i]);
        redact_excerpt(&redactor, &redacted->excerpts.items[i]);
    }
    redact_reason(&redactor, copy->verdict, &copy->reason);
    redact_quote(&redactor, &copy->origin.command);
    redact(&redactor, &copy->origin.repository);
    VEC_EACH (job, &copy->comparison.jobs)
        redact_comparison(&redactor, job);
}

void redact_report(struct buf *out, const struct run *run, const struct result *result,
                   size_t limit)
{
    AUTO(excerpts) struct excerpts excerpts = {0};
    AUTO(redacted) struct redacted redacted = {0};

    excerpts_read(&excerpts, run, result);
    redact_run(&redacted, run, result, &excerpts);
    markdown_report(out, &redacted.excerpts, &redacted.result, NULL, limit);
}

void redacted_clear(struct redacted *redacted)
{
    result_clear(&redacted->result);
    excerpts_clear(&redacted->excerpts);
}
