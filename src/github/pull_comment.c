/* The comment follows the commit's page, so that it never contradicts the statuses. A hidden note
 * at its start names the run that wrote it, and has a digest of each report that failed. By the
 * first, an older run gives way; by the others, a run of some other jobs does not pass for a cure.
 *
 * GitHub has no conditional write, so the runs of one state folder take turns under a lock. */
#include "github/pull_comment.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "github/overall.h"
#include "report/markdown.h"
#include "result/run_verdict.h"

#define NOTE_START "<!-- run "

enum {
    REPORT_MAX = 16000,
    NOTE_FAILURES_MAX = 200,
    LOCK_SECONDS = 4,
};

static const struct lock_rules lock_rules = {"comment.lock", .patience = 120};

struct update {
    const struct report_pass *pass;
    const struct origin *origin;
    struct commit_page *page;
    char *name;           /* of the overall status */
    struct strv failures; /* digests of this run's reports that the page shows as failed */
};

static void update_clear(struct update *update)
{
    free(update->name);
    strv_clear(&update->failures);
}

static bool shows(const struct page_name *name, enum commit_state state)
{
    const struct page_report *report = page_verdict(name);

    return report && report->state == state;
}

/* A fault of the cluster or a cancel says nothing of the pull request. */
static void find_failures(struct update *update)
{
    AUTO(view) struct view whole = {0};
    AUTO(view) struct view group = {0};

    view_open(&whole, update->pass->result, NULL);
    while (update->failures.count < NOTE_FAILURES_MAX && view_next_group(&group, &whole)) {
        AUTO(check_text) struct check_text text = {0};

        check_text_make(&text, &group, update->pass->subject->plan);
        const struct page_name *name = page_name(update->page, text.name);
        if (text.state == COMMIT_FAILURE && shows(name, COMMIT_FAILURE))
            strv_push(&update->failures, stamp_id_of(name->name).text);
    }
}

/* The run's id, and then the digests. */
static void read_note(const char *markdown, struct strv *words)
{
    if (!markdown || !text_starts(markdown, NOTE_START))
        return;
    markdown += strlen(NOTE_START);
    AUTO_FREE char *note = xstrndup(markdown, strcspn(markdown, ">\r\n"));
    if (text_ends(note, " --"))
        note[strlen(note) - strlen(" --")] = '\0';
    strv_split(words, note, " ");
}

static bool has_passed(const struct update *update, const char *digest)
{
    VEC_EACH (name, &update->page->names)
        if (text_same(stamp_id_of((*name)->name).text, digest))
            return shows(*name, COMMIT_SUCCESS);
    return false;
}

/* The overall status also knows that a job has been renamed, or is needed no more. */
static bool is_cured(const struct update *update, const struct strv *note)
{
    const struct page_report *overall = page_verdict(page_name(update->page, update->name));

    if (overall && overall->state != COMMIT_PENDING)
        return overall->state == COMMIT_SUCCESS;
    for (size_t i = 1; i < note->count; i++)
        if (!has_passed(update, note->items[i]))
            return false;
    return true;
}

/* A later run may be of an earlier commit. Where GitHub will not tell, the runs' order decides. */
static int is_of_head(const struct update *update, struct error *err)
{
    AUTO(pull_request) struct pull_request pull = {0};
    struct error why;

    if (api_pull_request(update->pass->poster->client, update->origin->pull_request, &pull, &why) <
        0)
        return error_is_temporary(&why) ? fail_from(err, &why) : 1;
    return text_same(pull.head, update->origin->commit);
}

static int may_write(void *context, const char *present, struct error *err)
{
    const struct update *update = context;
    const struct report_order *order = &update->pass->subject->order;
    AUTO(strv) struct strv note = {0};

    read_note(present, &note);
    if (note.count && order->is_newer(order->context, note.items[0]))
        return 0;
    if (!update->failures.count && (!present || !is_cured(update, &note)))
        return 0;
    return is_of_head(update, err);
}

static char *make_text(const struct update *update)
{
    const struct report_pass *pass = update->pass;
    AUTO_FREE char *digests = strv_join(&update->failures, " ");
    AUTO_FREE char *flaky = jobs_flaky_words(pass->result->jobs.items, pass->result->jobs.count);
    struct buf out = {0};

    buf_printf(&out, NOTE_START "%s %s -->\n\n", pass->subject->run_id, digests);
    markdown_code(&out, update->name);
    buf_printf(&out, "%s on %s",
               update->failures.count ? " has failed" : ": what had failed passes now,",
               update->origin->commit);
    markdown_text(&out, update->failures.count ? NULL : flaky);
    buf_putc(&out, '.');
    if (pass->result->logs_url)
        buf_printf(&out, " [The report and all logs](%s).", pass->result->logs_url);
    if (pass->poster->url && !text_same(pass->poster->url, pass->result->logs_url))
        buf_printf(&out, " [The workflow's run](%s).", pass->poster->url);
    buf_puts(&out, "\n\n");
    if (update->failures.count)
        markdown_report(&out, pass->excerpts, pass->result, NULL, REPORT_MAX);
    return buf_take(&out);
}

/* A folder that cannot be written must not keep the comment from GitHub. */
static int take_turn(struct lock *lock, const char *folder, struct error *err)
{
    double end = clock_now() + LOCK_SECONDS;

    while (lock_take(lock, folder, &lock_rules, NULL) == 0) {
        if (clock_now() > end)
            return fail_as(err, ERROR_LATER, "another run is writing a comment");
        clock_sleep(0.05);
    }
    return 0;
}

int pull_comment_update(const struct report_pass *pass, struct error *err)
{
    const struct origin *origin = pass->subject->origin;
    AUTO(update)
    struct update update = {pass, origin, &pass->poster->page,
                            overall_name(origin->site, origin->name)};
    AUTO(lock) struct lock lock = {0};

    /* A comparison has a comment of its own. */
    if (origin->pull_request <= 0 || pass->result->comparison.base)
        return 0;
    find_failures(&update);
    if (!update.failures.count && pass->result->verdict != VERDICT_PASSED)
        return 0;

    AUTO_FREE char *marker = xasprintf("result-%s", stamp_id_of(update.name).text);
    AUTO_FREE char *text = make_text(&update);
    if (take_turn(&lock, pass->subject->shared_folder, err) < 0 ||
        api_keep_comment_if(pass->poster->client, origin->pull_request, marker, text,
                            &(struct comment_condition){may_write, &update}, err) < 0)
        return fail_context(err, "cannot comment on pull request %ld", origin->pull_request);
    return 0;
}
