#include "github/notice.h"

#include "github/post.h"
#include "report/redact.h"

static bool must_give_way(struct poster *poster, const struct notice *notice)
{
    const struct page_report *shown = page_verdict(page_name(&poster->page, notice->name));
    struct stamp_id id = stamp_id_of(notice->name);

    if (notice->unless_reported && shown && shown->state != COMMIT_ERROR)
        return true;
    VEC_EACH (job, &poster->page.names)
        if (notice->state != COMMIT_FAILURE && page_counts_for(*job, id) &&
            (notice->unless_reported ? page_failure(*job)
                                     : page_foreign_failure(*job, &poster->stamp)))
            return true;
    return false;
}

int notice_send(struct client *client, const struct notice *notice, struct error *err)
{
    struct poster poster = {
        .client = client, .commit = notice->commit, .stamp.site = stamp_id_of(notice->site_id)};
    AUTO(check_text)
    struct check_text text = {.name = xstrdup(notice->name), .title = redact_paths(notice->text)};
    struct post post = {.text = &text, .stamp = poster.stamp};
    int status = page_read(&poster.page, client, notice->commit, CHANNEL_STATUS, err);

    check_text_set_state(&text, notice->state);
    post.stamp.failed = notice->state == COMMIT_FAILURE;
    post.stamp.passed = notice->state == COMMIT_SUCCESS;
    if (status == 0 && !must_give_way(&poster, notice))
        status = post_send(&poster, &post, err);
    commit_page_clear(&poster.page);
    return status;
}
