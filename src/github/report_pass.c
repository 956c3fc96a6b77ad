#include "github/report_pass.h"

#include <math.h>

#include "base/clock.h"
#include "base/signals.h"
#include "base/text.h"
#include "github/overall.h"
#include "github/write_rate.h"
#include "report/markdown.h"

enum {
    REWORDINGS_MAX = 500, /* GitHub takes 1000 statuses for one context */
    /* The jobs, the overall status, and a look that finds nothing to do; then some for mending. */
    ROUNDS_MAX = 6,
    LINKED_PASSES_MAX = 20, /* each link costs a write */
    SIGNAL_SECONDS = 4,     /* the runner kills a cancelled step after ten */
};

/* One name that the run reports under. */
struct item {
    struct view view;
    struct check_text text;
};

struct round {
    struct report_pass *pass;
    bool finished;
    VEC(struct item) items;
    char *overall_name;
    struct strv required;
};

void report_pass_hurry(struct client *client)
{
    if (signals_count() > 0 && client->deadline == 0)
        client->deadline = clock_now() + SIGNAL_SECONDS;
}

static void round_clear(struct round *round)
{
    VEC_EACH (item, &round->items) {
        view_clear(&item->view);
        check_text_clear(&item->text);
    }
    free(round->items.items);
    free(round->overall_name);
    strv_clear(&round->required);
}

static void add_item(struct round *round, const struct view *view)
{
    struct item *item = VEC_PUSH(&round->items);

    item->view = *view;
    item->view.reason = xstrdup(view->reason);
    check_text_make(&item->text, view, round->pass->subject->plan);
}

static void round_open(struct round *round, struct report_pass *pass)
{
    const struct result *result = pass->result;
    AUTO(view) struct view whole = {0};
    AUTO(view) struct view group = {0};

    round->pass = pass;
    round->finished = result->state == STATE_FINISHED;
    round->overall_name = overall_name(result->origin.site, result->origin.name);
    VEC_EACH (job, &pass->subject->selection->jobs)
        strv_push_owned(&round->required, check_name(result, job->key, job->value, NULL));
    view_open(&whole, result, NULL);
    /* A failure on the base commit is no failed check. */
    if (result->comparison.base)
        add_item(round, &whole);
    while (!result->comparison.base && view_next_group(&group, &whole))
        add_item(round, &group);
}

static bool has_moved(const struct sent_entry *entry, const struct check_text *text)
{
    return !text_same(entry->phase, text->phase);
}

static bool is_due(const struct round *round, const struct check_text *text)
{
    const struct sent_entry *entry = sent_entry(round->pass->poster->sent, text->name);

    /* Another process may have seen more of the run than we have. */
    if (entry->final)
        return has_moved(entry, text) && round->finished;
    return has_moved(entry, text) ||
           (!text_same(entry->title, text->title) && round->pass->may_reword &&
            entry->rewordings < REWORDINGS_MAX);
}

static double rate_wait(const struct round *round, enum write_kind kind)
{
    return write_rate_wait(round->pass->poster->sent, kind, clock_wall());
}

static enum write_kind kind_of(const struct check_text *text)
{
    return text->final ? WRITE_VERDICT : WRITE_PROGRESS;
}

/* A cancelled job says nothing of the commit. */
static bool is_failure(const struct check_text *text)
{
    return text->state > COMMIT_PENDING && !text_same(text->phase, "cancelled");
}

/* A newer run's report stands, except against a failure: one that has only just happened, or that
 * the newer run may yet be cancelled over. */
static bool is_outdated(const struct round *round, const struct check_text *text)
{
    const struct report_order *order = &round->pass->subject->order;
    struct poster *poster = round->pass->poster;
    const struct page_name *name = page_name(&poster->page, text->name);
    const struct page_report *failure = page_own_failure(name, &poster->stamp);

    if (page_has_rerun(name, &poster->stamp) ||
        (failure && order->is_newer(order->context, failure->stamp.run)))
        return true;
    if (text->state == COMMIT_FAILURE && !poster->sent->overdue)
        return false;
    return order->newer_was_sent(order->context, text->name, is_failure(text));
}

static struct post post_of(const struct round *round, const struct view *view,
                           const struct check_text *text)
{
    struct poster *poster = round->pass->poster;
    struct post post = {
        .text = text,
        .stamp = poster->stamp,
        .url = poster->url,
        .entry = sent_entry(poster->sent, text->name),
        .view = view,
        .excerpts = round->pass->excerpts,
    };

    post.stamp.passed = text->state == COMMIT_SUCCESS;
    return post;
}

static struct post post_of_item(const struct round *round, const struct item *item)
{
    struct post post = post_of(round, &item->view, &item->text);

    post.outdated = is_outdated(round, &item->text);
    post.stamp.failed = is_failure(&item->text) && !post.outdated;
    post.stamp.passed &= !post.outdated;
    if (strv_has(&round->required, item->text.name))
        post.stamp.overall = stamp_id_of(round->overall_name);
    return post;
}

/* Sends it if the write rate allows, and records that. Returns 1 if so, else 0. */
static int deliver(struct round *round, const struct post *post, enum write_kind kind,
                   struct error *err)
{
    struct report_pass *pass = round->pass;
    struct poster *poster = pass->poster;
    struct sent_entry *entry = post->entry;
    double wait = rate_wait(round, kind);
    long before = poster->client->writes;

    if (wait > 0) {
        pass->wait = fmax(pass->wait, kind == WRITE_PROGRESS ? 0 : wait);
        return 0;
    }
    report_pass_hurry(poster->client);
    int status = post_send(poster, post, err);
    write_rate_note(poster->sent, poster->client->writes - before, clock_wall());
    if (status < 0)
        return -1;
    bool moved = has_moved(entry, post->text);
    replace(&entry->phase, xstrdup(post->text->phase));
    replace(&entry->title, xstrdup(post->text->title));
    entry->final = post->text->final;
    entry->linked = pass->links && entry->final && !post->outdated;
    entry->rewordings += !moved;
    pass->moved |= moved;
    pass->reworded |= !moved;
    return 1;
}

/* Whether a verdict that went out before the logs were published is worth sending again, with their
 * link. That must change nothing else: the page still shows it, and no other run has come since. */
static bool lacks_link(const struct round *round, const struct item *item, const struct post *post)
{
    const struct report_order *order = &round->pass->subject->order;
    const struct page_name *name = page_name(&round->pass->poster->page, item->text.name);
    const struct page_report *status = page_last(name, CHANNEL_STATUS);
    const struct page_report *check = page_last(name, CHANNEL_CHECK);
    const struct page_report *shown = status ? status : check;

    if (!round->pass->links || post->entry->linked || post->outdated || !shown ||
        (item->text.state == COMMIT_SUCCESS && item - round->items.items >= LINKED_PASSES_MAX))
        return false;
    /* A pass may have no stamp. */
    bool is_ours = *shown->stamp.run ? text_same(shown->stamp.run, post->stamp.run)
                                     : shown->state == COMMIT_SUCCESS;
    return is_ours && !shown->stamp.echo && !post_would_change(name, item->text.state) &&
           !order->newer_was_sent(order->context, item->text.name, false);
}

static int send_item(struct round *round, const struct item *item, struct error *err)
{
    const struct report_order *order = &round->pass->subject->order;
    struct poster *poster = round->pass->poster;
    struct post post = post_of_item(round, item);

    if (!is_due(round, &item->text) && !(item->text.final && post_was_crossed(poster, &post)) &&
        !lacks_link(round, item, &post))
        return 0;
    if (!round->finished && clock_now() > round->pass->end)
        return 0;
    int sent = deliver(round, &post, kind_of(&item->text), err);
    if (sent <= 0)
        return sent;
    if (!post.outdated)
        order->note_sent(order->context, item->text.name, text_same(item->text.phase, "cancelled"));
    sent_save(poster->sent);
    return 0;
}

/* A pass counts once the page has it, and anything else at once. */
static void find_unsent(const struct round *round, struct strmap *unsent)
{
    struct poster *poster = round->pass->poster;

    VEC_EACH (item, &round->items) {
        const struct check_text *text = &item->text;

        if (!sent_entry(poster->sent, text->name)->final && !is_outdated(round, text) &&
            !page_foreign_failure(page_name(&poster->page, text->name), &poster->stamp))
            strmap_set(
                unsent, text->name,
                commit_state_names[text->state == COMMIT_SUCCESS ? COMMIT_PENDING : text->state]);
    }
}

static bool decide_overall(const struct round *round, struct overall *overall)
{
    const struct report_pass *pass = round->pass;
    const struct event_jobs *selection = pass->subject->selection;
    AUTO(strmap) struct strmap unsent = {0};
    struct overall_input input = {
        .name = round->overall_name,
        .selection = selection,
        .required = &round->required,
        .of_pull_request = pass->result->origin.pull_request > 0,
        .unsent = &unsent,
    };

    find_unsent(round, &unsent);
    return overall_decide(overall, &pass->poster->page, &input);
}

/* A push and its pull request start a run each, in any order and perhaps hours apart. GitHub is
 * asked only now, since a pull request is often opened while the push's run lasts. */
static int await_pull(const struct round *round, struct overall *overall, struct error *err)
{
    const struct origin *origin = round->pass->subject->origin;
    struct poster *poster = round->pass->poster;
    const struct page_name *name = page_name(&poster->page, round->overall_name);
    long pull = UNKNOWN;
    struct error why;

    if (overall->state != COMMIT_SUCCESS || overall->by_pull || page_is_past_pull(name))
        return 0;
    bool asks =
        round->pass->subject->selection->pull_has_more && origin->branch && !origin->default_branch;
    if (asks &&
        api_pull_request_of(poster->client, origin->branch, poster->commit, &pull, &why) < 0 &&
        error_is_temporary(&why))
        return fail_from(err, &why);
    if (asks ? pull != UNKNOWN : page_awaits_pull(name))
        overall_await_pull(overall);
    return 0;
}

/* Whether the status must be sent again in the same state, for what its stamp tells other runs. */
static bool needs_stamp(const struct page_name *name, const struct overall *overall)
{
    const struct page_report *shown = page_verdict(name);

    if (!shown || shown->fixed || overall->state == COMMIT_SUCCESS ||
        shown->state != overall->state)
        return false;
    return !*shown->stamp.run || shown->stamp.complete != overall->complete ||
           shown->stamp.held != overall->held ||
           (overall->before_pull && !shown->stamp.before_pull) ||
           (overall->by_pull && !page_is_past_pull(name));
}

/* Whether the run is all that the overall status is about, so that its own words fit best. */
static bool speaks_alone(const struct round *round, const struct overall *overall,
                         const struct check_text *own)
{
    size_t required = 0;

    VEC_EACH (item, &round->items)
        required += strv_has(&round->required, item->text.name);
    return required && required == round->required.count && required == round->items.count &&
           own->state == overall->state;
}

/* It follows the jobs' reports, so it leaves a newer run's link alone. */
static bool overall_lacks_link(const struct round *round, const struct post *post,
                               const struct page_report *shown)
{
    if (!round->pass->links || post->entry->linked || !post->text->final || !shown ||
        shown->fixed || !text_same(post->url, round->pass->poster->url))
        return false;
    VEC_EACH (entry, &round->pass->poster->sent->entries)
        if (entry->linked)
            return true;
    return false;
}

static int send_overall(struct round *round, struct error *err)
{
    struct poster *poster = round->pass->poster;
    const struct page_name *name = page_name(&poster->page, round->overall_name);
    AUTO(overall) struct overall overall = {0};
    AUTO(view) struct view whole = {0};
    AUTO(check_text) struct check_text text = {0};

    if (round->pass->result->comparison.base || !decide_overall(round, &overall))
        return 0;
    if (await_pull(round, &overall, err) < 0)
        return -1;
    view_open(&whole, round->pass->result, NULL);
    check_text_make(&text, &whole, round->pass->subject->plan);
    replace(&text.name, xstrdup(round->overall_name));
    bool alone = speaks_alone(round, &overall, &text);
    if (!alone) {
        check_text_set_state(&text, overall.state);
        replace(&text.title, xstrdup(overall.text));
    }
    struct post post = post_of(round, &whole, &text);
    post.url = text_or(overall.url, post.url);
    post.stamp.complete = overall.complete;
    post.stamp.held = overall.held;
    post.stamp.before_pull = overall.before_pull;
    post.stamp.by_pull = overall.by_pull;
    bool is_last_word = alone ? text.final : round->finished && overall.held;
    bool reword =
        is_last_word ? !text_same(post.entry->title, text.title) : alone && is_due(round, &text);
    bool changes = post_would_change(name, overall.state);
    bool link = !changes && overall_lacks_link(round, &post, page_verdict(name));
    /* By now the pull request may select other jobs than this run knows of. */
    bool stays_out = round->pass->only_links && !post.entry->linked;
    if (!link && (stays_out || (!changes && !needs_stamp(name, &overall) && !reword)))
        return 0;
    int sent =
        deliver(round, &post, changes || round->finished ? WRITE_OVERALL : WRITE_PROGRESS, err);
    if (sent > 0)
        sent_save(poster->sent);
    return sent < 0 ? -1 : 0;
}

/* While the run lasts, check runs are read only where they are in use. */
static int read_page(struct round *round, struct error *err)
{
    struct poster *poster = round->pass->poster;
    struct commit_page *page = &poster->page;
    bool may_have_checks = !poster->sent->statuses || !page->asked[CHANNEL_CHECK] ||
                           page->used[CHANNEL_CHECK] ||
                           (round->finished && !page->closed[CHANNEL_CHECK]);

    report_pass_hurry(poster->client);
    if (page_read(page, poster->client, poster->commit, CHANNEL_STATUS, err) < 0)
        return -1;
    return may_have_checks ? page_read(page, poster->client, poster->commit, CHANNEL_CHECK, err)
                           : 0;
}

/* The overall status follows the jobs, once the page shows them. After a signal there may be no
 * time for that. */
static int send_round(struct round *round, struct error *err)
{
    const struct client *client = round->pass->poster->client;
    long before = client->writes;

    if (read_page(round, err) < 0 ||
        (signals_count() && round->pass->result->verdict == VERDICT_CANCELLED &&
         send_overall(round, err) < 0))
        return -1;
    VEC_EACH (item, &round->items)
        if (send_item(round, item, err) < 0)
            return -1;
    return client->writes == before ? send_overall(round, err) : 0;
}

static bool has_news(const struct round *round)
{
    VEC_EACH (item, &round->items)
        if (is_due(round, &item->text) && rate_wait(round, kind_of(&item->text)) == 0)
            return true;
    return false;
}

int report_pass_run(struct report_pass *pass, struct error *err)
{
    AUTO(round) struct round round = {0};
    struct poster *poster = pass->poster;

    round_open(&round, pass);
    if (!round.finished && !poster->sent->unchecked && !has_news(&round))
        return 0;
    poster->sent->unchecked = true;
    for (int rounds = 0; rounds < ROUNDS_MAX; rounds++) {
        long before = poster->client->writes;

        pass->wait = 0;
        if (send_round(&round, err) < 0)
            return -1;
        if (poster->client->writes == before) {
            poster->sent->unchecked = pass->wait > 0;
            sent_save(poster->sent);
            return 0;
        }
    }
    return fail_as(err, ERROR_LATER, "the commit does not show what was posted");
}
