/* The jobs that count are those that this run's event selects, and those that other runs have
 * stamped for the same status. So a leg of a matrix, or an event that selects less, cannot paint
 * over another's failure.
 *
 * A job without a report may yet be run by another leg, or never. A status cannot be taken back and
 * a red one ends a merge queue, so until each job has a report, none is posted if there is none. */
#include "github/overall.h"

#include "base/text.h"
#include "report/view.h"

#define PASSED_ON_RETRY "Passed" VIEW_FLAKY_SUFFIX

char *overall_name(const char *site, const char *label)
{
    site = text_or(site, NULL);
    label = text_or(label, NULL);
    AUTO_FREE char *name = site && label   ? xasprintf(PAGE_PREFIX " (%s, %s)", site, label)
                           : site || label ? xasprintf(PAGE_PREFIX " (%s)", text_or(site, label))
                                           : xstrdup(PAGE_PREFIX);

    return check_name_fit(name);
}

struct tally {
    enum commit_state state;          /* the worst */
    const char *name;                 /* of a job in that state */
    const struct page_report *report; /* its report, if the page has it */
    const char *missing;              /* a job that nobody is known to run */
    const char *flaky;                /* a job that has passed only on a retry */
    bool unstamped;                   /* a job that is not green counts for this run alone */
};

static void count(struct tally *tally, const char *name, enum commit_state state,
                  const struct page_report *report)
{
    if (!tally->flaky && report && text_starts(report->text, PASSED_ON_RETRY))
        tally->flaky = name;
    if (state <= tally->state)
        return;
    tally->state = state;
    tally->name = name;
    tally->report = report;
}

static void count_required(struct tally *tally, struct commit_page *page, const char *job,
                           const struct overall_input *input, struct stamp_id id)
{
    const struct page_name *name = page_name(page, job);
    const struct page_report *report = page_verdict(name);

    if (strmap_get(input->unsent, job)) {
        tally->unstamped |= !page_counts_for(name, id);
        return;
    }
    if (!report) {
        tally->missing = tally->missing ? tally->missing : job;
        return;
    }
    tally->unstamped |= report->state != COMMIT_SUCCESS && !page_counts_for(name, id);
    count(tally, job, report->state, report);
}

static void count_jobs(struct tally *tally, struct commit_page *page,
                       const struct overall_input *input)
{
    struct stamp_id id = stamp_id_of(input->name);

    VEC_EACH (job, input->required)
        count_required(tally, page, *job, input, id);
    VEC_EACH (name, &page->names) {
        const struct page_report *report = page_verdict(*name);

        if (page_counts_for(*name, id) && !strmap_get(input->unsent, (*name)->name))
            count(tally, (*name)->name, report->state, report);
    }
    VEC_EACH (own, input->unsent) {
        const struct page_name *name = page_name(page, own->key);

        if (strv_has(input->required, own->key) || page_counts_for(name, id))
            count(tally, own->key, commit_state_named(own->value), NULL);
    }
}

static char *describe(const struct tally *tally, const struct overall_input *input)
{
    if (tally->state == COMMIT_SUCCESS && tally->flaky)
        return xasprintf(PASSED_ON_RETRY ": %s is flaky", tally->flaky);
    if (tally->state == COMMIT_SUCCESS)
        return xstrdup(input->selection->known && !input->required->count
                           ? "No job applies to this event"
                           : "Passed: every job that the event selects has passed");
    if (tally->state == COMMIT_PENDING)
        return xasprintf("Waiting for %s", tally->name);
    return xasprintf("%s: %s", tally->name, tally->report ? tally->report->text : "did not pass");
}

/* A comment or a dispatch that runs some jobs adds to a status that had all it needed. */
static bool lacks_jobs(const struct tally *tally, const struct event_jobs *selection,
                       const struct page_report *shown)
{
    bool was_complete = shown && (shown->state == COMMIT_SUCCESS || shown->stamp.complete);

    if (!selection->known)
        return !was_complete;
    return tally->missing && !(selection->on_demand && was_complete);
}

bool overall_decide(struct overall *overall, struct commit_page *page,
                    const struct overall_input *input)
{
    const struct event_jobs *selection = input->selection;
    const struct page_report *shown = page_verdict(page_name(page, input->name));
    bool by_a_run = shown && *shown->stamp.run && shown->state != COMMIT_SUCCESS;
    struct tally tally = {COMMIT_SUCCESS};

    if (!selection->known && !by_a_run)
        return false;
    count_jobs(&tally, page, input);
    bool lacks = lacks_jobs(&tally, selection, shown);
    /* Only a pull request's own event can tell that its wait is over. */
    bool inherits = by_a_run && shown->stamp.held && !(selection->known && input->of_pull_request);

    *overall = (struct overall){
        .state = tally.state,
        .text = describe(&tally, input),
        .url = tally.report && tally.state > COMMIT_PENDING ? tally.report->url : NULL,
        .complete = !lacks && !tally.unstamped,
        .held = selection->awaits || inherits,
    };
    overall->by_pull = overall->complete && selection->known && input->of_pull_request;
    if (tally.state > COMMIT_PENDING)
        return true;
    if (lacks && (!shown || (shown->state != COMMIT_SUCCESS && !by_a_run)))
        return false;
    if (tally.state == COMMIT_PENDING)
        return true;
    if (lacks) {
        overall->state = COMMIT_ERROR;
        replace(&overall->text, xasprintf("Not every job has run%s%s", tally.missing ? ": " : "",
                                          text_or(tally.missing, "")));
    } else if (overall->held) {
        overall->state = COMMIT_PENDING;
        replace(&overall->text, xstrdup(text_or(selection->awaits,
                                                "Its pull request has not been tested in full")));
    }
    return true;
}

void overall_await_pull(struct overall *overall)
{
    overall->state = COMMIT_PENDING;
    replace(&overall->text,
            xstrdup("Waiting for the run of its pull request, which has more jobs"));
    overall->complete = false;
    overall->before_pull = true;
}

void overall_clear(struct overall *overall)
{
    free(overall->text);
    *overall = (struct overall){0};
}
