/* GitHub has no conditional write, so two sites' reports can cross. Each therefore reads the page
 * after its own write, and mends what it finds: the one that wrote last has seen both. */
#include "github/post.h"

#include "base/text.h"
#include "github/check_run.h"

static bool is_ours(const struct poster *poster, const struct page_report *report)
{
    return report && *report->stamp.run && text_same(report->stamp.run, poster->stamp.run);
}

/* Whether the page is red, or the site that failed is trying again. */
static bool is_shown(const struct page_name *name, const struct page_report *failure)
{
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        const struct page_report *last = page_last(name, channel);

        if (last && last->state < COMMIT_ERROR &&
            !(last->state == COMMIT_PENDING && stamp_may_replace(&last->stamp, &failure->stamp)))
            return false;
    }
    return true;
}

static void give_up_on(struct poster *poster, const struct post *post, struct page_report *report,
                       const struct error *why)
{
    report->fixed = true;
    if (!poster->warned)
        notify(&poster->notifier,
               "an earlier report under the name '%s' stays as it is beside ours: %s",
               post->text->name, why->text);
    poster->warned = true;
}

static int send_status(struct poster *poster, const struct post *post, struct error *err)
{
    const struct check_text *text = post->text;
    const struct client *client = poster->client;
    const struct page_name *name = page_name(&poster->page, text->name);
    AUTO_FREE char *stamp = stamp_format(&post->stamp);
    AUTO_FREE char *commit_url =
        xasprintf("%s/%s/commit/%s", client->server_url, client->repository, poster->commit);
    AUTO_FREE char *stamped = xasprintf("%s#%s", text_or(post->url, commit_url), stamp);
    /* Nobody needs to know whose a pass is, unless it makes up for a failure. */
    bool plain = text->state == COMMIT_SUCCESS && !page_own_failure(name, &post->stamp);
    struct commit_status status = {text->name, text->state, text->title,
                                   plain ? post->url : stamped};

    return api_set_status(poster->client, poster->commit, &status, err);
}

static struct check_run check_run_of(struct poster *poster, const struct post *post)
{
    return (struct check_run){poster->client, poster->commit, poster->sent, post};
}

static void forget_check(struct sent_entry *entry)
{
    entry->check = UNKNOWN;
    entry->creating = entry->annotating = false;
}

static int send_check(struct poster *poster, const struct post *post, struct error *err)
{
    const struct page_name *name = page_name(&poster->page, post->text->name);
    struct check_run check = check_run_of(poster, post);

    /* One that has been ended cannot be opened again. */
    VEC_EACH (report, &name->reports[CHANNEL_CHECK])
        if (report->id == post->entry->check && report->state != COMMIT_PENDING &&
            !post->text->final)
            forget_check(post->entry);
    return check_run_send(&check, err);
}

/* Only a check run's maker can change it. A new one at least comes after it. */
static int supersede(struct poster *poster, const struct post *post, struct error *err)
{
    forget_check(post->entry);
    return send_check(poster, post, err);
}

/* Other runs' check runs of this name: none stays unfinished, and the last says what we say. */
static int align_checks(struct poster *poster, const struct post *post, struct error *err)
{
    const struct page_name *name = page_name(&poster->page, post->text->name);
    const struct page_report *last = page_last(name, CHANNEL_CHECK);
    struct check_run check = check_run_of(poster, post);

    VEC_EACH (report, &name->reports[CHANNEL_CHECK]) {
        bool is_last = report == last && report->id > post->entry->check;
        bool wrong = report->state == COMMIT_PENDING ||
                     (is_last && (report->state != post->text->state ||
                                  (post->stamp.passed && page_own_failure(name, &post->stamp))));
        bool must_stay = report->stamp.failed && !stamp_may_replace(&post->stamp, &report->stamp);
        struct error why;

        if (!wrong || report->fixed || report->id == post->entry->check)
            continue;
        int status = must_stay ? fail(&why, "it is another site's")
                               : check_run_overwrite(&check, report->id, &why);
        if (status < 0 && !error_is_temporary(&why) && is_last) {
            report->fixed = true;
            status = supersede(poster, post, &why);
        }
        if (status < 0 && error_is_temporary(&why))
            return fail_from(err, &why);
        if (status < 0)
            give_up_on(poster, post, report, &why);
    }
    return 0;
}

/* For a token that may write only checks. */
static int fall_back_on_check(struct poster *poster, const struct post *post, struct error *err)
{
    struct error why;

    if (poster->short_lived && !post->text->final)
        return -1;
    if (send_check(poster, post, &why) < 0)
        return error_is_temporary(&why) ? fail_from(err, &why) : -1;
    poster->sent->statuses &= !post->text->is_check;
    return 0;
}

/* In the channel that suits the token, and in the other too if the name is in use there. */
static int send_to_channels(struct poster *poster, const struct post *post, struct error *err)
{
    struct page_report *shown =
        page_last(page_name(&poster->page, post->text->name), CHANNEL_STATUS);
    bool by_check =
        post->entry->check != UNKNOWN || (post->text->is_check && !poster->sent->statuses);
    bool checked = by_check && send_check(poster, post, err) == 0;

    if (by_check && !checked && error_is_temporary(err))
        return -1;
    if (post->outdated || (checked && (!shown || shown->fixed)))
        return 0;
    if (send_status(poster, post, err) == 0) {
        /* Only now: a token that can do neither says nothing about the next one. */
        poster->sent->statuses |= by_check && post->entry->check == UNKNOWN;
        return 0;
    }
    if (error_is_temporary(err) ||
        (!checked && (by_check || fall_back_on_check(poster, post, err) < 0)))
        return -1;
    if (shown)
        give_up_on(poster, post, shown, err);
    return 0;
}

static int send_everywhere(struct poster *poster, const struct post *post, struct error *err)
{
    if (!poster->sent)
        return send_status(poster, post, err);
    if (send_to_channels(poster, post, err) < 0)
        return -1;
    return post->text->final && !post->outdated ? align_checks(poster, post, err) : 0;
}

/* Shows `report` again in the place of ours. The stamp still says how we fared. */
static int echo(struct poster *poster, const struct post *ours, const struct page_report *report,
                int (*send)(struct poster *, const struct post *, struct error *),
                struct error *err)
{
    struct check_text text = *ours->text;
    struct post post = *ours;

    check_text_set_state(&text, report->state);
    text.title = report->text;
    post.text = &text;
    post.url = report->url;
    post.stamp.echo = true;
    return send(poster, &post, err);
}

/* The verdict that a status of an outdated run has covered, as it arrived late; or NULL. */
static const struct page_report *covered_verdict(const struct poster *poster,
                                                 const struct page_name *name)
{
    const struct page_reports *statuses = &name->reports[CHANNEL_STATUS];
    const struct page_report *last = page_last(name, CHANNEL_STATUS);

    if (last && last->state == COMMIT_SUCCESS && !last->fixed)
        return page_failure(name);
    for (size_t i = statuses->count; i-- && is_ours(poster, last) && last->state == COMMIT_PENDING;)
        if (statuses->items[i].state != COMMIT_PENDING)
            return &statuses->items[i];
    return NULL;
}

int post_send(struct poster *poster, const struct post *post, struct error *err)
{
    const struct page_name *name = page_name(&poster->page, post->text->name);
    const struct page_report *failure =
        post->outdated ? page_failure(name) : page_foreign_failure(name, &post->stamp);
    const struct page_report *covered = covered_verdict(poster, name);

    if (post->outdated && post->text->final && covered &&
        echo(poster, post, covered, send_status, err) < 0)
        return -1;
    if (!failure || post->stamp.failed)
        return send_everywhere(poster, post, err);
    bool has_check = post->entry && (post->entry->check != UNKNOWN || post->entry->creating);
    bool makes_up = post->stamp.passed && page_own_failure(name, &post->stamp);
    if (!post->text->final || (is_shown(name, failure) && !has_check && !makes_up))
        return 0;
    return echo(poster, post, failure, send_everywhere, err);
}

bool post_was_crossed(struct poster *poster, const struct post *post)
{
    const struct page_name *name = page_name(&poster->page, post->text->name);
    const struct page_report *failure = page_foreign_failure(name, &post->stamp);

    if (post->outdated)
        return covered_verdict(poster, name);
    if (failure)
        return !is_shown(name, failure) && !page_verdict(name)->fixed;
    if (post->stamp.passed && covered_verdict(poster, name))
        return true;
    for (enum channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        const struct page_report *last = page_last(name, channel);

        if (is_ours(poster, last) && !last->fixed &&
            (last->stamp.echo || last->state == COMMIT_PENDING))
            return true;
    }
    return !page_verdict(name) && !poster->page.closed[CHANNEL_STATUS];
}

bool post_would_change(const struct page_name *name, enum commit_state state)
{
    const struct page_report *status = page_last(name, CHANNEL_STATUS);
    const struct page_report *check = page_last(name, CHANNEL_CHECK);

    if (status && !status->fixed && status->state != state)
        return true;
    /* Beside a status, a check run is left alone until there is a verdict. */
    if (state == COMMIT_PENDING && status && !status->fixed)
        return false;
    VEC_EACH (other, &name->reports[CHANNEL_CHECK])
        if (other->state == COMMIT_PENDING && state != COMMIT_PENDING && !other->fixed)
            return true;
    return check ? !check->fixed && check->state != state : !status;
}
